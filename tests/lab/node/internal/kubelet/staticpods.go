package kubelet

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
)

const (
	// noticeDelay is the least that a pod outlives its manifest. The real kubelet polls, so a client cannot take a
	// Ready pod just after a config change for the new one.
	noticeDelay = 2 * time.Second

	firstBackOff   = 10 * time.Second
	longestBackOff = 5 * time.Minute
)

// Runtime runs a container until it fails or ctx ends, and calls serving once it does its job.
type Runtime func(ctx context.Context, h *host.Host, container corev1.Container, output io.Writer, serving func()) error

// RunStaticPod keeps one of the control plane's pods running until ctx ends. It outlasts restarts of the kubelet.
func RunStaticPod(ctx context.Context, h *host.Host, name string, runtime Runtime) {
	type inputs struct {
		Manifest *corev1.Pod
		NodeName string
		NodeIPs  []netip.Addr
	}
	want := func(s host.State) (inputs, bool) {
		return inputs{s.StaticPods[name], s.Kubelet.NodeName, s.Kubelet.NodeIPs}, s.StaticPods[name] != nil && s.Kubelet.NodeName != ""
	}
	host.Supervise(ctx, h, want, func(wanted context.Context, in inputs) {
		p := newStaticPod(h, in.Manifest, in.NodeName, in.NodeIPs[0])
		p.record = func(kind machine.EventKind, tag string) { h.RecordComponent(kind, name, tag) }
		p.run(ctx, wanted, runtime)
	})
}

type staticPod struct {
	host *host.Host
	// name is that of the manifest, and record writes to the machine's journal.
	name     string
	record   func(kind machine.EventKind, tag string)
	pod      *corev1.Pod
	address  string
	restarts int32
	// containers holds the last two attempts, newest first, and crash how the last finished one ended.
	containers []host.Container
	crash      *corev1.ContainerStateTerminated
}

func newStaticPod(h *host.Host, manifest *corev1.Pod, nodeName string, address netip.Addr) *staticPod {
	pod := manifest.DeepCopy()
	pod.Name += "-" + nodeName
	pod.Spec.NodeName = nodeName
	sum := sha256.Sum256([]byte(pod.String()))
	hash := fmt.Sprintf("%x", sum[:16])
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, corev1.MirrorPodAnnotationKey, hash)
	pod.Annotations["kubernetes.io/config.hash"] = hash
	pod.Annotations["kubernetes.io/config.source"] = "http"
	pod.Status.StartTime = new(now())
	return &staticPod{host: h, name: manifest.Name, pod: pod, address: address.String(), record: func(machine.EventKind, string) {}}
}

// run keeps the pod running until the kubelet notices that it is no longer wanted.
func (p *staticPod) run(ctx, wanted context.Context, runtime Runtime) {
	running := host.NewGroup(ctx)
	running.Go(func(ctx context.Context) { p.keepRunning(ctx, runtime) })
	<-wanted.Done()
	host.Sleep(ctx, noticeDelay)
	p.host.Dawdle(ctx, host.UntilPoll(host.StaticPodPoll))
	running.Stop()
	p.withdraw()
}

func (p *staticPod) keepRunning(ctx context.Context, runtime Runtime) {
	container := *p.pod.Spec.Containers[0].DeepCopy()
	for i, arg := range container.Command {
		container.Command[i] = strings.ReplaceAll(arg, "$(POD_IP)", p.address)
	}
	p.publish(waiting("ContainerCreating", ""))
	if err := p.host.State().Pull(container.Image); err != nil {
		p.publish(waiting("ImagePullBackOff", fmt.Sprintf("Back-off pulling image %q: ErrImagePull: %v", container.Image, err)))
	}
	if !p.host.Await(ctx, func(s host.State) bool { return s.Pull(container.Image) == nil }) {
		return
	}
	tag := host.ImageTag(container.Image)
	p.record(machine.ComponentStarted, tag)
	serving := sync.OnceFunc(func() { p.record(machine.ComponentReady, tag) })

	for backOff := time.Duration(0); host.Sleep(ctx, backOff); p.restarts++ {
		p.attempt(ctx, func(output io.Writer) error { return runtime(ctx, p.host, container, output, serving) })
		if ctx.Err() != nil {
			return
		}
		if p.restarts == 0 {
			p.publish(corev1.ContainerState{Terminated: p.crash})
			backOff = startupTime
			continue
		}
		backOff = min(max(2*backOff, firstBackOff), longestBackOff)
		p.publish(waiting("CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container=%s pod=%s_%s(%s)",
			backOff, container.Name, p.pod.Name, p.pod.Namespace, p.pod.Annotations[corev1.MirrorPodAnnotationKey])))
	}
}

// attempt runs the container once. Talos gives these pods no readiness probe, so one that has run for a moment is
// Ready, whether or not it serves.
func (p *staticPod) attempt(ctx context.Context, run func(io.Writer) error) {
	id, started := fmt.Sprintf("%x", sha256.Sum256([]byte(rand.Text()))), now()
	earlier := p.containers[:min(1, len(p.containers))]
	exited := make(chan error, 1)
	go func() { exited <- p.withLog(id, run) }()

	var err error
	select {
	case err = <-exited:
	case <-time.After(startupTime):
		if ctx.Err() == nil {
			p.containers = append([]host.Container{{ID: id, Running: true}}, earlier...)
			p.publish(corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}})
		}
		err = <-exited
	}
	p.containers = append([]host.Container{{ID: id}}, earlier...)
	p.crash = &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: started, FinishedAt: now(), ContainerID: "containerd://" + id}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		p.crash.Reason, p.crash.ExitCode = "Error", int32(exit.ExitCode())
	} else if err != nil {
		p.crash.Reason, p.crash.ExitCode, p.crash.Message = "StartError", 128, err.Error()
	}
}

// withLog stores what a container writes in the CRI's format, in which Talos also serves it.
func (p *staticPod) withLog(id string, run func(io.Writer) error) error {
	file, err := p.host.OpenLog(ContainerLog(p.pod.Spec.Containers[0].Name, id))
	if err != nil {
		return err
	}
	defer file.Close()
	lines, output := io.Pipe()
	go func() { output.CloseWithError(run(output)) }()
	for reader := bufio.NewReader(lines); ; {
		line, err := reader.ReadString('\n')
		if line != "" {
			fmt.Fprintln(file, time.Now().UTC().Format(time.RFC3339Nano), "stderr F", strings.TrimSuffix(line, "\n"))
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// ContainerLog names the log of one attempt to run a component.
func ContainerLog(component, id string) string { return component + "-" + id[:12] }

func (p *staticPod) publish(state corev1.ContainerState) {
	container, ready := p.pod.Spec.Containers[0], state.Running != nil
	pod := p.pod.DeepCopy()
	status := corev1.ContainerStatus{
		Name: container.Name, Image: container.Image, State: state, Ready: ready, Started: &ready, RestartCount: p.restarts,
	}
	pod.Status.Phase = corev1.PodPending
	if len(p.containers) > 0 {
		pod.Status.Phase, status.ContainerID = corev1.PodRunning, "containerd://"+p.containers[0].ID
	}
	if state.Terminated == nil {
		status.LastTerminationState.Terminated = p.crash
	}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{status}
	pod.Status.HostIP, pod.Status.PodIP = p.address, p.address
	for _, kind := range []corev1.PodConditionType{corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady, corev1.PodScheduled} {
		condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now()}
		if !ready && (kind == corev1.PodReady || kind == corev1.ContainersReady) {
			condition.Status, condition.Reason = corev1.ConditionFalse, "ContainersNotReady"
			condition.Message = "containers with unready status: [" + container.Name + "]"
		}
		pod.Status.Conditions = append(pod.Status.Conditions, condition)
	}
	p.host.Update(func(s *host.State) {
		s.Pods = host.With(s.Pods, p.name, host.Pod{Object: pod, Containers: p.containers})
	})
}

func (p *staticPod) withdraw() {
	p.host.Update(func(s *host.State) {
		s.Pods = maps.Clone(s.Pods)
		delete(s.Pods, p.name)
	})
}

// PublishPodStatuses is Talos's view of the static pods.
func PublishPodStatuses(ctx context.Context, h *host.Host) {
	want := func(s host.State) (map[string]host.Pod, bool) { return s.Pods, true }
	host.Supervise(ctx, h, want, func(context.Context, map[string]host.Pod) {
		h.Dawdle(ctx, host.UntilPoll(host.PodStatusPoll))
		var statuses []resource.Resource
		for _, pod := range h.State().Pods {
			status := k8s.NewStaticPodStatus(k8s.NamespaceName, pod.Object.Namespace+"/"+pod.Object.Name)
			statuses = append(statuses, host.Filled(status, k8s.StaticPodStatusSpec{PodStatus: host.AsMap(pod.Object.Status)}))
		}
		h.Resources.Replace(k8s.NewStaticPodStatus(k8s.NamespaceName, ""), statuses)
	})
}

func waiting(reason, message string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

// now is as precise as the API keeps times, so that a stored status equals the one that was sent.
func now() metav1.Time { return metav1.Now().Rfc3339Copy() }
