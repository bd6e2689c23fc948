package steps

import (
	"cmp"
	"context"
	"net/netip"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Roster keeps the engine from deleting a node's machine in order to make it anew, and records how each was built.
//
// Each resize has a roster of its own, which follows the rollout. Those of earlier resizes then come first and have no
// inputs. So they refuse nothing, and tell the program what the last finished deployment has left.
var Roster = plugin.Resource[RosterInputs, RosterOutputs]{
	Token: "hatalos:index:Roster",
	Refuse: func(change *plugin.Change[RosterInputs, RosterOutputs], problems *problem.List) {
		for _, node := range slices.Sorted(slices.Values(change.Unknown)) {
			if node != recordProperty {
				problems.Addf("retired", "the machine of %s would be deleted and made anew, with its disk, while it is a node of the cluster; "+
					"to replace it, add %[1]s to its pool's retired, so that a successor joins first. "+
					"If a port or an interface was detached, attach it again", node)
			}
		}
	},
	Apply: func(_ context.Context, change *plugin.Change[RosterInputs, RosterOutputs]) (RosterOutputs, error) {
		return RosterOutputs{Record: *cmp.Or(change.New.Record, &change.State.Record)}, nil
	},
}

const recordProperty = "record"

// RosterInputs also have one input for each node that has been in the cluster, under its key. Each comes from the node's
// machine, and is known even in a preview.
type RosterInputs struct {
	// Record is nil in the roster of an earlier resize.
	Record *Record `json:"record,omitempty"`
}

// RosterOutputs outlast the inputs.
type RosterOutputs struct {
	// Record is the last that the roster was given.
	Record Record `json:"record" schema:"secret"`
}

// Record is a cluster on a cloud as a finished deployment has left it.
type Record struct {
	// Resize is the number of the last resize.
	Resize int `json:"resize"`
	// Access lacks the authorities.
	Access desired.Access `json:"access"`
	// Nodes are by their keys.
	Nodes map[string]RecordedNode `json:"nodes,omitempty"`
}

// RecordedNode is a node and how its machine was built.
type RecordedNode struct {
	Name    string     `json:"name"`
	Address netip.Addr `json:"address"`
	Shape   plan.Shape `json:"shape"`
}

// RecordArgs mirror [Record].
type RecordArgs struct {
	Resize int                         `json:"resize"`
	Access AccessArgs                  `json:"access"`
	Nodes  map[string]RecordedNodeArgs `json:"nodes,omitempty"`
}

// RecordedNodeArgs mirror [RecordedNode].
type RecordedNodeArgs struct {
	Name    pulumi.StringInput `json:"name"`
	Address pulumi.StringInput `json:"address"`
	Shape   pulumi.StringMap   `json:"shape"`
}

// NewRoster registers the step for some servers, by their nodes' keys.
func NewRoster(ctx *pulumi.Context, name string, servers map[string]pulumi.Resource, record RecordArgs, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	recorded, err := inputOf(reflect.ValueOf(record))
	if err != nil {
		return nil, err
	}
	args := pulumi.Map{recordProperty: recorded}
	for key, server := range servers {
		args[key] = server.URN().ApplyT(func(pulumi.URN) bool { return true })
	}
	state := &struct{ pulumi.CustomResourceState }{}
	return state, ctx.RegisterResource(Roster.Token, name, args, state, slices.Concat(opts, plugin.StepOptions())...)
}

// ReadRoster registers the roster of an earlier resize, and waits for its record.
func ReadRoster(ctx *pulumi.Context, name string, opts ...pulumi.ResourceOption) (Record, pulumi.Resource, error) {
	state := &struct {
		pulumi.CustomResourceState
		Record pulumi.MapOutput `pulumi:"record"`
	}{}
	if err := ctx.RegisterResource(Roster.Token, name, pulumi.Map{}, state, slices.Concat(opts, plugin.StepOptions())...); err != nil {
		return Record{}, nil, err
	}
	record, err := awaitPlain[Record](ctx, state.Record)
	return record, state, err
}
