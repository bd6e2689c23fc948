package host

import (
	"context"
	"time"
)

// What takes real Talos time, as measured on it. The stand-in is this slow only with the spec's RealDelays.
const (
	// StaticPodPoll is how often the kubelet asks Talos for its static pods.
	StaticPodPoll = 20 * time.Second
	// PodStatusPoll is how often Talos asks the kubelet about them.
	PodStatusPoll = 15 * time.Second
	// ControllerStart is how long a new cluster's controller manager backs off before it signs anything.
	ControllerStart = 35 * time.Second
	// PodShutdown is how long a control plane's pods take to stop before a reboot.
	PodShutdown = 42 * time.Second
)

// Dawdle sleeps if the machine has real delays. It reports false if ctx ends first.
func (h *Host) Dawdle(ctx context.Context, delay time.Duration) bool {
	return !h.Spec.RealDelays || Sleep(ctx, delay)
}

// UntilPoll returns the time to the next round of something that is done once a period.
func UntilPoll(period time.Duration) time.Duration {
	return time.Until(time.Now().Truncate(period).Add(period))
}
