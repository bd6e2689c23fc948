package observe

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
)

// RotatedAPI is an API whose authority is being replaced.
type RotatedAPI struct {
	liveconfig.API
	Wanted pki.KeyPair
	// Replaced has the oldest first.
	Replaced []pki.KeyPair
}

// RotatedAPIs is empty outside a rotation.
func RotatedAPIs(access desired.Access) []RotatedAPI {
	return slices.DeleteFunc([]RotatedAPI{
		{liveconfig.TalosAPI, access.Authorities.Talos, access.Replaced.Talos},
		{liveconfig.KubernetesAPI, access.Authorities.Kubernetes, access.Replaced.Kubernetes},
	}, func(api RotatedAPI) bool { return len(api.Replaced) == 0 })
}

// Knows reports whether a certificate is that of an authority which the stack has or had for the API.
func (r RotatedAPI) Knows(certificate string) bool {
	return r.Wanted.Certificate == certificate || slices.ContainsFunc(r.Replaced, func(old pki.KeyPair) bool { return old.Certificate == certificate })
}

// LiveConfigs returns those of the wanted nodes that are in the cluster. It fails if one does not answer.
func (o *Observer) LiveConfigs(ctx context.Context) (configs []*liveconfig.Config, err error) {
	due := slices.DeleteFunc(slices.Clone(o.Nodes[:len(o.Want.Nodes)]), func(n *Node) bool { return n.Last == nil })
	goal := o.Goal(diagnose.TalosAPI, "every node to say which authorities it has")
	goal.Timeout = min(goal.Timeout, time.Minute)
	err = diagnose.Wait(ctx, goal, func(ctx context.Context) error {
		o.LookAtAll(ctx, due)
		for _, n := range due {
			if n.Report != nil {
				configs = append(configs, n.Report.Config)
			}
		}
		if due = slices.DeleteFunc(due, func(n *Node) bool { return !n.Silent() }); len(due) > 0 {
			return fmt.Errorf("%s: %w", due[0], due[0].Trouble)
		}
		return nil
	})
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("rotate: no answer comes from %s, and going on would lock it out for good; "+
			"bring it back or remove it from the program, and deploy again: %w", Names(due), err)
	}
	return configs, err
}
