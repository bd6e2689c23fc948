package boot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/siderolabs/talos/pkg/machinery/api/common"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/configs"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/etcd"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kubelet"
)

const (
	// lingerTime is how long the API keeps answering after the services have stopped. It stands for unmounting or
	// installing, during which a client can mistake the old boot for the new one.
	lingerTime = time.Second
	// eventFlushTime lets the last events reach their subscribers.
	eventFlushTime = 100 * time.Millisecond
)

// A sequence ends a boot. If a step fails, the later ones are skipped and the machine reboots, as Talos does.
type sequence struct {
	name, actorID string
	stage         runtime.MachineStage
	// reason is the detail of the journal's reboot or power-off event.
	reason string
	ending Ending
	// prepare runs while the services are still up, and conclude after they have stopped. Either may be nil.
	prepare, conclude func(context.Context) error
}

// request queues a sequence. One that arrives while another runs is acknowledged and dropped, as in Talos.
func (n *node) request(s sequence) string {
	s.actorID = uuid.NewString()
	select {
	case n.requests <- s:
	default:
	}
	return s.actorID
}

// finish waits for a sequence and carries it out.
func (n *node) finish(ctx context.Context) Ending {
	h, s := n.host, <-n.requests
	n.setStage(s.stage)
	h.Publish(s.actorID, &machineapi.SequenceEvent{Sequence: s.name, Action: machineapi.SequenceEvent_START})
	var err error
	if s.prepare != nil {
		err = s.prepare(ctx)
	}
	if err == nil && s.ending == PowerOff {
		h.Record(machine.PowerOff, s.reason)
	} else {
		h.Record(machine.Reboot, s.reason)
	}

	n.vips.Stop()
	n.kubelet.Stop()
	if err := kubelet.AnnounceShutdown(ctx, h); err != nil {
		log.Println("marking the node as shutting down:", err)
	}
	h.Dawdle(ctx, host.PodShutdown)
	n.pods.Stop()
	n.etcd.Stop()
	if err == nil && s.conclude != nil {
		err = s.conclude(ctx)
	}
	if err != nil {
		log.Printf("%s failed: %v", s.name, err)
		s.ending = Reboot
		h.Publish(s.actorID, &machineapi.SequenceEvent{
			Sequence: s.name, Error: &common.Error{Code: common.Code_FATAL, Message: "sequence failed: " + err.Error()},
		})
	}
	time.Sleep(lingerTime)
	h.Publish(s.actorID, &machineapi.TaskEvent{Task: "stopAllServices", Action: machineapi.TaskEvent_START})
	time.Sleep(eventFlushTime)
	n.api.Stop()
	n.system.Stop()
	return s.ending
}

func (n *node) drainIf(wanted bool) func(context.Context) error {
	return func(ctx context.Context) error {
		if !wanted {
			return nil
		}
		return kubelet.Drain(ctx, n.host)
	}
}

// Reboot implements [machined.Power].
func (n *node) Reboot(reason string) string {
	return n.request(sequence{name: "reboot", stage: runtime.MachineStageRebooting, reason: reason, ending: Reboot})
}

// Shutdown implements [machined.Power].
func (n *node) Shutdown(drain bool) string {
	return n.request(sequence{name: "shutdown", stage: runtime.MachineStageShuttingDown, reason: "api", prepare: n.drainIf(drain)})
}

// Upgrade implements [machined.Power]. It writes the other boot slot and leaves the config and etcd's data alone.
func (n *node) Upgrade(reference string, image machine.Image, drain bool) string {
	n.host.Record(machine.Upgrade, reference)
	return n.request(sequence{
		name: "upgrade", stage: runtime.MachineStageUpgrading, reason: "upgrade", ending: Reboot, prepare: n.drainIf(drain),
		conclude: func(context.Context) error {
			if err := configs.CheckUpgradePath(n.host.Image, image); err != nil {
				return err
			}
			n.host.Record(machine.Installed, reference)
			return n.host.Disk.Install(host.Installation{Device: n.installation.Device, Image: image, Previous: n.host.Image})
		},
	})
}

// install puts Talos and its config on a metal machine's disk. If that fails, the machine comes back unconfigured.
func (n *node) install(cfg config.Provider) {
	h := n.host
	n.request(sequence{
		name: "install", stage: runtime.MachineStageInstalling, reason: "install", ending: Reboot,
		conclude: func(ctx context.Context) error {
			device, err := configs.InstallDisk(ctx, h, cfg)
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(h.Spec.Disks, func(disk machine.Disk) bool { return disk.Path == device }) {
				return fmt.Errorf("lstat %s: no such file or directory", device)
			}
			reference := cmp.Or(cfg.Machine().Install().Image(), "ghcr.io/siderolabs/installer:"+h.Image.Version)
			image, err := configs.PullInstaller(h.State(), reference)
			if err != nil {
				return err
			}
			h.Record(machine.Installed, reference)
			return errors.Join(configs.Persist(h, h.State().Config), h.Disk.Install(host.Installation{Device: device, Image: image}))
		},
	})
}

// Reset implements [machined.Power]. It never deletes the Node object, and only a graceful reset leaves etcd.
func (n *node) Reset(request *machineapi.ResetRequest) string {
	s := sequence{
		name: "reset", stage: runtime.MachineStageResetting, reason: "reset",
		conclude: func(context.Context) error { return n.wipe(request) },
	}
	if request.Reboot {
		s.ending = Reboot
	}
	if request.Graceful {
		s.prepare = n.leaveCluster
		n.host.Record(machine.Reset, "graceful")
	} else {
		n.host.Record(machine.Reset, "forced")
	}
	return n.request(s)
}

func (n *node) leaveCluster(ctx context.Context) error {
	if err := kubelet.Drain(ctx, n.host); err != nil {
		log.Println("ignoring a failed drain:", err)
	}
	if !n.etcd.HasData() || n.host.State().Services[etcd.ServiceID].Phase != host.Running {
		return nil
	}
	n.vips.Stop()
	n.pods.Stop()
	return n.etcd.Leave(ctx)
}

func (n *node) wipe(request *machineapi.ResetRequest) (err error) {
	if request.Mode == machineapi.ResetRequest_USER_DISKS {
		return nil
	}
	disk := n.host.Disk
	var labels []string
	for _, partition := range request.SystemPartitionsToWipe {
		if partition.Wipe {
			labels = append(labels, partition.Label)
		}
	}
	if len(labels) == 0 {
		labels = []string{host.StatePartition, host.EphemeralPartition}
		err = disk.Install(host.Installation{Erased: true})
	}
	for _, label := range labels {
		err = errors.Join(err, disk.Wipe(label))
	}
	return err
}
