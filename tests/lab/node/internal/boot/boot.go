// Package boot takes a machine from power-on to its next reboot or power-off: it finds a config, installs Talos if
// need be, starts the services, and carries out the sequence that ends it all.
package boot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/apid"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/configs"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/controlplane"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/endpoints"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/etcd"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kubelet"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/machined"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/netstack"
)

// Ending is how a boot ends.
type Ending int

// The two endings.
const (
	PowerOff Ending = iota
	Reboot
)

// firmwareTime is the least that a machine stays silent, so that a client can see it gone during a reboot.
const firmwareTime = 500 * time.Millisecond

// node is one boot in progress.
type node struct {
	host         *host.Host
	installation host.Installation
	etcd         *etcd.Service
	// The groups stop in this order, with etcd after pods.
	vips, kubelet, pods, api, system *host.Group
	// requests holds the one sequence that will end this boot.
	requests chan sequence
}

// Run boots the machine that a spec file describes, and returns once it has shut down.
func Run(specPath string) (Ending, error) {
	spec, err := readSpec(specPath)
	if err != nil {
		return PowerOff, err
	}
	time.Sleep(max(spec.BootDelay, firmwareTime))
	installation, err := chooseInstallation(spec)
	if errors.Is(err, errNoBootableDisk) {
		log.Println(err)
		time.Sleep(24 * time.Hour)
	}
	if err != nil {
		return PowerOff, err
	}
	h, err := host.New(spec, installation.Image)
	if err != nil {
		return PowerOff, err
	}
	ownLog, err := h.OpenLog(host.NodeLog)
	if err != nil {
		return PowerOff, err
	}
	defer ownLog.Close()
	log.SetOutput(io.MultiWriter(os.Stderr, ownLog))
	h.Record(machine.Booted, h.Image.Version)

	ctx := context.Background()
	n := &node{
		host: h, installation: installation, etcd: etcd.New(h), requests: make(chan sequence, 1),
		vips: host.NewGroup(ctx), kubelet: host.NewGroup(ctx), pods: host.NewGroup(ctx), api: host.NewGroup(ctx), system: host.NewGroup(ctx),
	}
	if err := n.start(ctx, specPath); err != nil {
		return PowerOff, err
	}
	return n.finish(ctx), nil
}

func (n *node) start(ctx context.Context, specPath string) error {
	h := n.host
	nodeID, err := n.publishHardware()
	if err != nil {
		return err
	}
	n.setStage(runtime.MachineStageBooting)
	h.ServiceUp("machined")
	h.ServiceUp("containerd")
	n.system.Go(func(ctx context.Context) { followFaults(ctx, h, specPath) })
	n.system.Go(n.with(keepTime))
	n.system.Go(n.with(publishStatus))
	n.system.Go(essential(func(ctx context.Context) error { return netstack.Run(ctx, h, nodeID) }))

	cfg, err := n.acquireConfig(ctx)
	if err != nil {
		return err
	}
	configs.Activate(h, cfg)
	h.Await(ctx, func(s host.State) bool { return s.Network.Config != nil })

	api := apid.New(h)
	server := &machined.Server{Host: h, Mode: n.mode(), Etcd: n.etcd, Power: n}
	n.api.Go(essential(func(ctx context.Context) error { return api.Serve(ctx, server.Register) }))
	n.system.Go(n.with(endpoints.Resolve))
	n.system.Go(func(ctx context.Context) { endpoints.Discover(ctx, h, nodeID) })
	if n.mode().RequiresInstall() {
		n.install(cfg)
		return nil
	}
	n.startServices(api)
	return nil
}

func (n *node) startServices(api *apid.API) {
	h := n.host
	n.system.Go(n.with(endpoints.RunKubePrism))
	n.system.Go(n.with(endpoints.WatchAPIServers))
	n.kubelet.Go(n.with(kubelet.TendNode))
	n.kubelet.Go(essential(func(ctx context.Context) error { return kubelet.Run(ctx, h) }))
	n.pods.Go(n.with(kubelet.RunOwnPods))
	n.system.Go(n.with(kubelet.PublishPodStatuses))
	if h.State().IsControlPlane() {
		n.etcd.Start()
		n.api.Go(essential(api.ServeTrustd))
		n.vips.Go(n.etcd.RunVIPs)
		n.pods.Go(n.with(controlplane.RenderStaticPods))
		n.pods.Go(n.with(controlplane.ApplyManifests))
		for _, name := range []string{k8s.APIServerID, k8s.ControllerManagerID, k8s.SchedulerID} {
			n.pods.Go(func(ctx context.Context) { kubelet.RunStaticPod(ctx, h, name, controlplane.RunContainer) })
		}
	}
	h.ServiceUp("cri")
	for _, name := range h.Spec.Faults.WaitingServices {
		h.SetService("ext-"+name, host.Waiting, fmt.Sprintf("Waiting for file %q to exist", "/dev/"+name))
	}
	n.system.Go(n.with(finishBooting))
}

func (n *node) mode() configs.Mode {
	return configs.Mode{Platform: n.host.Spec.Platform, Installed: n.installation.Device != ""}
}

func (n *node) with(run func(context.Context, *host.Host)) func(context.Context) {
	return func(ctx context.Context) { run(ctx, n.host) }
}

// essential wraps a part whose failure means that the lab itself is broken.
func essential(run func(context.Context) error) func(context.Context) {
	return func(ctx context.Context) {
		if err := run(ctx); err != nil && ctx.Err() == nil {
			panic(fmt.Errorf("the node cannot go on: %w", err))
		}
	}
}
