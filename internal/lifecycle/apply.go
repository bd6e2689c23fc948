package lifecycle

import (
	"context"
	"errors"
	"fmt"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
)

// images overrides some of a config's Kubernetes components.
type images = map[liveconfig.Component]liveconfig.Image

// errRefused marks a config that its node rejected.
var errRefused = errors.New("config refused")

type refusal struct{ error }

func (r refusal) Unwrap() []error { return []error{r.error, errRefused} }

// sendConfig makes one call, and returns the mode that the node chose.
func (f *fleet) sendConfig(ctx context.Context, m *machine, request *machineapi.ApplyConfigurationRequest) (machineapi.ApplyConfigurationRequest_Mode, error) {
	api := f.talos.Node(m.Address)
	if m.blank {
		api = f.talos.Maintenance(m.Address)
	}
	seal := liveconfig.Seal{Stack: f.author.Stack, Revision: f.author.Revision}
	if m.report != nil {
		seal.Running = installed(m.report)
	}
	sealed := proto.CloneOf(request)
	sealed.Data = []byte(seal.On(string(request.GetData())))
	reply, err := api.ApplyConfiguration(ctx, sealed)
	if err != nil {
		// Maintenance mode gives no code to a config that it cannot parse.
		if code := status.Code(err); transient(err) || code != codes.InvalidArgument && (!m.blank || code != codes.Unknown) {
			return 0, finalIfRefused(err)
		}
		node := m.Node
		node.Config = string(request.GetData())
		return 0, cluster.Permanent(refusal{diagnose.ConfigRejected(node, err)})
	}
	// The reply's details and warnings are dropped: they quote the config, and preview has shown the warnings.
	for _, message := range reply.GetMessages() {
		return message.GetMode(), nil
	}
	return 0, fmt.Errorf("%s gave an empty reply to its config", m)
}

// transient reports whether a call failed for want of an answer, and not because of one.
func transient(err error) bool {
	answer, answered := status.FromError(err)
	code := answer.Code()
	return !answered || code == codes.Unavailable || code == codes.DeadlineExceeded || code == codes.Canceled
}

// finalIfRefused marks the answers that a node would give to the same call however often it were made.
func finalIfRefused(err error) error {
	switch status.Code(err) {
	case codes.FailedPrecondition, codes.Unimplemented, codes.InvalidArgument, codes.PermissionDenied:
		return cluster.Permanent(err)
	default:
		return err
	}
}

// giveFirstConfig takes a machine out of maintenance mode, without waiting for its installation.
func (f *fleet) giveFirstConfig(ctx context.Context, m *machine, held images) error {
	text, err := m.today.Text(held)
	if err != nil {
		return err
	}
	sent := false
	return diagnose.Wait(ctx, f.goal(diagnose.TalosAPI, m.String()+" to take its first config", m), func(ctx context.Context) error {
		if !sent {
			_, err := f.sendConfig(ctx, m, &machineapi.ApplyConfigurationRequest{Data: []byte(text), Mode: machineapi.ApplyConfigurationRequest_AUTO})
			if cluster.IsPermanent(err) {
				return err
			}
			sent = err == nil
		}
		// This also settles a call whose reply was lost.
		if _, err := probe.BootID(ctx, f.talos.Node(m.Address)); errors.Is(err, cluster.ErrMaintenance) || err != nil && !sent {
			return err
		}
		m.blank, m.trouble = false, errors.New("the machine is installing Talos")
		return nil
	})
}

func errNotInstalled(machines ...*machine) error {
	return fmt.Errorf("%s keeps coming back in maintenance mode, so Talos was not installed or does not boot from its disk; "+
		"check installDisk against `talosctl get disks --insecure --nodes %s`, the boot order, and that the installer image can be pulled",
		names(machines), machines[0].Address)
}

// needsReboot asks the node how it would take a config.
func (f *fleet) needsReboot(ctx context.Context, m *machine, text string) (reboot bool, err error) {
	next, err := liveconfig.Parse(text)
	if err != nil {
		return false, err
	}
	err = diagnose.Wait(ctx, f.goal(diagnose.TalosAPI, m.String()+" to check its config", m), func(ctx context.Context) error {
		mode, err := f.sendConfig(ctx, m, &machineapi.ApplyConfigurationRequest{
			Data: []byte(text), Mode: machineapi.ApplyConfigurationRequest_AUTO, DryRun: true,
		})
		reboot = mode == machineapi.ApplyConfigurationRequest_REBOOT
		return err
	})
	changes := liveconfig.Changes(m.report.Config, next)
	return reboot || liveconfig.ChangesEtcd(changes) || !rebootsItself(m.report) && liveconfig.NeedsReboot(changes), err
}

// rebootsItself is false from Talos 1.14, which takes every config without a reboot, even one that
// has no effect until then.
func rebootsItself(report *probe.Report) bool { return report.Talos.Minor < 14 }

func withoutReboot(text string) *machineapi.ApplyConfigurationRequest {
	return &machineapi.ApplyConfigurationRequest{Data: []byte(text), Mode: machineapi.ApplyConfigurationRequest_NO_REBOOT}
}

// applyConfig names its mode, so that a node never reboots by surprise.
func (f *fleet) applyConfig(ctx context.Context, m *machine, text string, reboot bool) error {
	request := withoutReboot(text)
	send := func(ctx context.Context) error {
		_, err := f.sendConfig(ctx, m, request)
		return err
	}
	if !reboot {
		return diagnose.Wait(ctx, f.goal(diagnose.TalosAPI, m.String()+" to take its config", m), send)
	}
	return f.restart(ctx, m, "reboot with its new config", func(ctx context.Context) error {
		if rebootsItself(m.report) {
			request.Mode = machineapi.ApplyConfigurationRequest_REBOOT
			return send(ctx)
		}
		request.Mode = machineapi.ApplyConfigurationRequest_STAGED
		if err := send(ctx); err != nil {
			return err
		}
		_, err := f.talos.Node(m.Address).Reboot(ctx, &machineapi.RebootRequest{})
		return err
	})
}

// restart makes a call that reboots a machine, and waits until the machine answers from a new boot.
// A call that got no answer is repeated only while the old boot lasts.
func (f *fleet) restart(ctx context.Context, m *machine, what string, call func(context.Context) error) error {
	before, sent := m.report.BootID, false
	return diagnose.Wait(ctx, f.goal(diagnose.TalosAPI, m.String()+" to "+what, m), func(ctx context.Context) error {
		if f.look(ctx, m); m.report == nil {
			return m.trouble
		}
		if m.report.BootID != before {
			return nil
		}
		if !sent {
			if err := call(ctx); err != nil {
				return finalIfRefused(fmt.Errorf("%s did not %s: %w", m, what, err))
			}
			sent = true
		}
		return errors.New("it has not rebooted yet")
	})
}
