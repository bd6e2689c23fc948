package act

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/siderolabs/go-kubernetes/kubernetes/upgrade"
	"github.com/siderolabs/talos/pkg/machinery/api/common"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/client-go/rest"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

// advance upgrades one Kubernetes component on a node.
func (a *Actor) advance(ctx context.Context, s *observe.Survey, n *observe.Node, component liveconfig.Component) error {
	image := n.Desired.Image(component)
	if err := a.pull(ctx, n, component, image); err != nil {
		return err
	}
	held := maps.Clone(n.Held)
	delete(held, component)
	text, err := n.Desired.Text(held)
	if err != nil {
		return err
	}
	if err := a.applyLive(ctx, s, n, text); err != nil {
		return err
	}
	version, _ := image.Version()
	return a.awaitHealthy(ctx, n, fmt.Sprintf("the upgrade of %s to v%s", component, version))
}

// pull fetches an image while the old one still runs, so that a missing image stops nothing.
func (a *Actor) pull(ctx context.Context, n *observe.Node, component liveconfig.Component, image liveconfig.Image) error {
	if component == liveconfig.Proxy {
		return nil // It may be disabled, and its DaemonSet rolls by itself.
	}
	request := &machineapi.ImagePullRequest{Namespace: common.ContainerdNamespace_NS_CRI, Reference: string(image)}
	if component == liveconfig.Kubelet {
		request.Namespace = common.ContainerdNamespace_NS_SYSTEM
	}
	return diagnose.Wait(ctx, a.Goal(diagnose.TalosAPI, fmt.Sprintf("%s to pull %s", n, image), n), func(ctx context.Context) error {
		//nolint:staticcheck // Its successor came with Talos 1.13, and this call stays until 1.18.
		_, err := a.Talos.Node(n.Address).ImagePull(ctx, request, talosclient.CallTimeout(a.Timeout))
		switch {
		case err == nil || status.Code(err) == codes.Unimplemented:
			return nil
		case talosclient.Unanswered(err):
			return err
		default:
			return poll.Permanent(fmt.Errorf("%s; check kubernetesVersion, and that the node can reach the registry", status.Convert(err).Message()))
		}
	})
}

// checkRemovals comes before the first API server gets a new minor version. It refuses an upgrade that drops a flag,
// a feature gate or an API which the cluster still uses.
func (a *Actor) checkRemovals(ctx context.Context, s *observe.Survey, step planner.Step) error {
	next := s.Nodes[step.Nodes[0].Address].Desired.Image(liveconfig.APIServer)
	to, _ := next.Version()
	from, known := s.Voter.Report.Config.Image(liveconfig.APIServer).Version()
	begun := slices.ContainsFunc(s.Running[liveconfig.APIServer], func(image liveconfig.Image) bool { return !image.OlderThan(next) })
	if step.Component != liveconfig.APIServer || !known || begun || from.Minor == to.Minor {
		return nil
	}
	path, err := upgrade.NewPath(from.String(), to.String())
	if err != nil {
		return err
	}
	answering := slices.DeleteFunc(slices.Clone(a.Nodes), func(n *observe.Node) bool { return n.Intent != planner.Wanted || n.Report == nil })
	return observe.Each(answering, observe.ParallelCalls, func(n *observe.Node) error {
		// The library reads every node through one client, so it is run for each. One run asks for the APIs.
		var kubernetes *rest.Config
		if n == answering[0] {
			kubernetes = a.Kube.Config
		}
		checks, err := upgrade.NewChecks(path, a.Talos.Node(n.Address).COSI, kubernetes, []string{n.String()}, nil, func(string, ...any) {})
		if err != nil {
			return err
		}
		return diagnose.Wait(ctx, a.Goal(diagnose.Endpoint, n.String()+" to be checked for Kubernetes "+to.String(), n), func(ctx context.Context) error {
			err := checks.Run(ctx)
			if errors.As(err, &upgrade.ComponentRemovedItemsError{}) {
				return poll.Permanent(fmt.Errorf("kubernetesVersion: Kubernetes 1.%d drops what the cluster still uses, so it was not upgraded; "+
					"take these out of configPatches, or delete the objects, and deploy again:%w", to.Minor, err))
			}
			return err
		})
	})
}
