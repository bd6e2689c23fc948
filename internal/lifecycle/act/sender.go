package act

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

// MaxRepeats is how often a step may be taken in a row without effect.
const MaxRepeats = 3

// Sender gives nodes their configs, for a bootstrap as well as for a rollout.
type Sender struct {
	*observe.Fleet
	Author desired.Author
}

// errRefused marks a config that its node rejected.
var errRefused = errors.New("config refused")

type refusal struct{ error }

func (a refusal) Unwrap() []error { return []error{a.error, errRefused} }

// send makes one call, and returns the mode that the node chose.
func (s Sender) send(ctx context.Context, n *observe.Node, request *machineapi.ApplyConfigurationRequest) (machineapi.ApplyConfigurationRequest_Mode, error) {
	api := s.Talos.Node(n.Address)
	if n.Blank {
		api = s.Talos.Maintenance(n.AnswersAt())
	}
	seal := liveconfig.Seal{Stack: s.Author.Stack, Revision: s.Author.Revision}
	if n.Report != nil {
		seal.Running = n.Report.Installed()
	}
	sealed := proto.CloneOf(request)
	sealed.Data = []byte(seal.On(string(request.GetData())))
	reply, err := api.ApplyConfiguration(ctx, sealed)
	if err != nil {
		// Maintenance mode gives no code to a config that it cannot parse.
		if code := status.Code(err); talosclient.Unanswered(err) || code != codes.InvalidArgument && (!n.Blank || code != codes.Unknown) {
			return 0, finalIfRefused(err)
		}
		node := n.Node
		node.Config = string(request.GetData())
		return 0, poll.Permanent(refusal{diagnose.ConfigRejected(node, err)})
	}
	// The reply's details and warnings are dropped: they quote the config, and preview has shown the warnings.
	for _, message := range reply.GetMessages() {
		return message.GetMode(), nil
	}
	return 0, fmt.Errorf("%s gave an empty reply to its config", n)
}

// finalIfRefused marks the answers that a node would give to the same call however often it were made.
func finalIfRefused(err error) error {
	switch status.Code(err) {
	case codes.FailedPrecondition, codes.Unimplemented, codes.InvalidArgument, codes.PermissionDenied:
		return poll.Permanent(err)
	default:
		return err
	}
}

// GiveFirstConfig takes a machine out of maintenance mode, without waiting for its installation.
func (s Sender) GiveFirstConfig(ctx context.Context, n *observe.Node, held liveconfig.Images) error {
	text, err := n.Desired.Text(held)
	if err != nil {
		return err
	}
	if n.Desired.HasUnknown() {
		if _, err := s.dryRun(ctx, n, text); err != nil {
			return err
		}
	}
	sent := false
	return diagnose.Wait(ctx, s.Goal(diagnose.TalosAPI, n.String()+" to take its first config", n), func(ctx context.Context) error {
		if !sent {
			_, err := s.send(ctx, n, &machineapi.ApplyConfigurationRequest{Data: []byte(text), Mode: machineapi.ApplyConfigurationRequest_AUTO})
			if poll.IsPermanent(err) {
				return err
			}
			sent = err == nil
		}
		if _, err := probe.BootID(ctx, s.Talos.Node(n.AnswersAt())); errors.Is(err, talosclient.ErrMaintenance) {
			return err
		}
		// This tells what became of a call whose reply was lost.
		if !sent {
			if _, err := probe.BootID(ctx, s.Talos.Node(n.Address)); err != nil {
				return err
			}
		}
		n.Blank, n.Trouble = false, errors.New("the machine is installing Talos")
		return nil
	})
}

// NotInstalled explains machines that have taken a first config too often.
func NotInstalled(nodes ...*observe.Node) error {
	return fmt.Errorf("%s keeps coming back in maintenance mode, so Talos was not installed or does not boot from its disk; "+
		"check installDisk against `talosctl get disks --insecure --nodes %s`, the boot order, and that the installer image can be pulled",
		observe.Names(nodes), nodes[0].Address)
}

// NeedsReboot asks the node how it would take a config.
func (s Sender) NeedsReboot(ctx context.Context, n *observe.Node, text string) (reboot bool, err error) {
	next, err := liveconfig.Parse(text)
	if err != nil {
		return false, err
	}
	changes := liveconfig.Changes(n.Report.Config, next)
	mode, err := s.dryRun(ctx, n, text)
	if reboot = mode == machineapi.ApplyConfigurationRequest_REBOOT; diffPanicked(err) {
		reboot, err = liveconfig.NeedsReboot(changes), nil
	}
	return reboot || liveconfig.ChangesEtcd(changes) || talosversion.AppliesWithoutReboot.In(n.Report.Talos) && liveconfig.NeedsReboot(changes), err
}

func (s Sender) dryRun(ctx context.Context, n *observe.Node, text string) (mode machineapi.ApplyConfigurationRequest_Mode, err error) {
	var answer error
	err = diagnose.Wait(ctx, s.Goal(diagnose.TalosAPI, n.String()+" to check its config", n), func(ctx context.Context) error {
		mode, answer = s.send(ctx, n, &machineapi.ApplyConfigurationRequest{
			Data: []byte(text), Mode: machineapi.ApplyConfigurationRequest_AUTO, DryRun: true,
		})
		if diffPanicked(answer) {
			return nil
		}
		return answer
	})
	return mode, cmp.Or(err, answer)
}

// diffPanicked recognises a fault of Talos 1.12.6, whose dry run panics on some diffs, such as a last document that is
// removed. Talos has validated the config by then, so only the mode that it would choose is lost.
func diffPanicked(err error) bool {
	return status.Code(err) == codes.Internal && strings.Contains(err.Error(), "runtime error: index out of range")
}

func withoutReboot(text string) *machineapi.ApplyConfigurationRequest {
	return &machineapi.ApplyConfigurationRequest{Data: []byte(text), Mode: machineapi.ApplyConfigurationRequest_NO_REBOOT}
}

// Apply names its mode, so that a node never reboots by surprise.
func (s Sender) Apply(ctx context.Context, n *observe.Node, text string, reboot bool) error {
	request := withoutReboot(text)
	send := func(ctx context.Context) error {
		_, err := s.send(ctx, n, request)
		return err
	}
	if !reboot {
		return diagnose.Wait(ctx, s.Goal(diagnose.TalosAPI, n.String()+" to take its config", n), send)
	}
	return s.restart(ctx, n, "reboot with its new config", func(ctx context.Context) error {
		if !talosversion.AppliesWithoutReboot.In(n.Report.Talos) {
			request.Mode = machineapi.ApplyConfigurationRequest_REBOOT
			return send(ctx)
		}
		request.Mode = machineapi.ApplyConfigurationRequest_STAGED
		if err := send(ctx); err != nil {
			return err
		}
		_, err := s.Talos.Node(n.Address).Reboot(ctx, &machineapi.RebootRequest{})
		return err
	})
}

// restart makes a call that reboots a machine, and waits until the machine answers from a new boot.
// A call that got no answer is repeated only while the old boot lasts.
func (s Sender) restart(ctx context.Context, n *observe.Node, what string, call func(context.Context) error) error {
	before, sent := n.Report.BootID, false
	return diagnose.Wait(ctx, s.Goal(diagnose.TalosAPI, n.String()+" to "+what, n), func(ctx context.Context) error {
		if s.Look(ctx, n); n.Report == nil {
			return n.Trouble
		}
		if n.Report.BootID != before {
			return nil
		}
		if !sent {
			if err := call(ctx); err != nil {
				return finalIfRefused(fmt.Errorf("%s did not %s: %w", n, what, err))
			}
			sent = true
		}
		return errors.New("it has not rebooted yet")
	})
}
