package properties_test

import (
	"context"
	"encoding/json"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/components"
	"github.com/hatalos/pulumi-hatalos/internal/dev/graphtest"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

var served = map[string]plugin.Component{
	components.HATalosClusterToken:  plugin.NewComponent(components.HATalosClusterToken, components.NewHATalosCluster),
	components.ApiEndpointPairToken: plugin.NewComponent(components.ApiEndpointPairToken, components.NewApiEndpointPair),
	components.TalosImageToken:      plugin.NewComponent(components.TalosImageToken, components.NewTalosImage),

	components.ControlPlaneIngressToken:  plugin.NewComponent(components.ControlPlaneIngressToken, components.NewControlPlaneIngress),
	components.CertificateAuthorityToken: plugin.NewComponent(components.CertificateAuthorityToken, components.NewCertificateAuthority),
}

// deployment is one run of a program against the mock clouds.
type deployment struct {
	token   string
	program object
	preview bool
	// before is the run that this one follows, whose values stand wherever a resource ignores changes.
	before *deployment

	err       error
	component pulumi.ComponentResource
	parsed    []node
	mu        sync.Mutex
	// resources are by id, which is the last word of the type and the name: "Subnet prod.subnet".
	resources map[string]*registered
}

// registered is a resource, with its secrets in the open.
type registered struct {
	Token, Name   string
	Inputs, State object
	Dependencies  []string
}

func deploy(program object) *deployment {
	return (&deployment{token: components.HATalosClusterToken, program: program}).run()
}

// next deploys an edit of the program.
func (d *deployment) next(program object) *deployment {
	return (&deployment{token: d.token, program: program, before: d}).run()
}

var deployed = map[string]*deployment{}

// deployOnce lets the properties share their runs, since one seed gives them all the same programs.
func deployOnce(program object) *deployment {
	key := program.String()
	if deployed[key] == nil {
		deployed[key] = deploy(program)
	}
	return deployed[key]
}

func (d *deployment) run() *deployment {
	d.resources = map[string]*registered{}
	inputs := resource.NewPropertyMapFromMapRepl(d.program, nil, marked)
	d.preview = inputs.ContainsUnknowns()
	d.err = pulumi.RunErr(func(ctx *pulumi.Context) (err error) {
		d.component, err = served[d.token].Construct(ctx, "prod", inputs, nil)
		return err
	}, pulumi.WithMocks("project", "stack", d), func(info *pulumi.RunInfo) { info.DryRun = d.preview })
	return d
}

const secretText = "hunter2-hunter2"

// marked turns two words of a program into values that JSON cannot hold.
func marked(value any) (resource.PropertyValue, bool) {
	switch text, _ := value.(string); text {
	case "<unknown>":
		return resource.MakeComputed(resource.NewProperty("")), true
	case "<secret>":
		return resource.MakeSecret(resource.NewProperty(secretText)), true
	default:
		return resource.PropertyValue{}, false
	}
}

// refusal returns the problems of a refused program. Any other failure fails the test, and so does a refusal that
// comes once something has been created.
func (d *deployment) refusal(t require.TestingT) []problem.Problem {
	if d.err == nil {
		return nil
	}
	var refusal *problem.Error
	require.ErrorAs(t, d.err, &refusal)
	require.Len(t, d.resources, 1, "%v", d.err)
	return refusal.Problems
}

// all returns the resources of some kinds, in the order of their ids.
func (d *deployment) all(kinds ...string) []*registered {
	var found []*registered
	for _, id := range slices.Sorted(maps.Keys(d.resources)) {
		if r := d.resources[id]; len(kinds) == 0 || slices.Contains(kinds, r.kind()) {
			found = append(found, r)
		}
	}
	return found
}

func (r *registered) kind() string { return graphtest.Kind(r.Token) }
func (r *registered) id() string   { return r.kind() + " " + r.Name }

func kindOf(id string) string { return strings.Fields(id)[0] }

// ranges are those of a subnet or a VPC.
func (r *registered) ranges() (ranges []netip.Prefix) {
	for _, key := range []string{"cidr", "cidrBlock", "ipv6CidrBlock"} {
		if prefix, err := netip.ParsePrefix(r.State.text(key)); err == nil {
			ranges = append(ranges, prefix)
		}
	}
	return ranges
}

func (d *deployment) cluster() *components.HATalosCluster {
	return d.component.(*components.HATalosCluster)
}

func await[T any](t require.TestingT, output pulumi.Output) T {
	result, err := internals.UnsafeAwaitOutput(context.Background(), output)
	require.NoError(t, err)
	return result.Value.(T)
}

// object is a program's or a resource's properties. What is missing reads as empty.
type object map[string]any

func (o object) String() string {
	text, err := json.Marshal(o)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func (o object) clone() object {
	var copied object
	if err := json.Unmarshal([]byte(o.String()), &copied); err != nil {
		panic(err)
	}
	return copied
}

func asObject(value any) object {
	if plain, ok := value.(map[string]any); ok {
		return plain
	}
	typed, _ := value.(object)
	return typed
}

func (o object) object(key string) object { return asObject(o[key]) }

func (o object) text(key string) string {
	text, _ := o[key].(string)
	return text
}

func (o object) number(key string) int {
	number, _ := o[key].(float64)
	return int(number)
}

func (o object) list(key string) []any {
	list, _ := o[key].([]any)
	return list
}

func (o object) texts(key string) (texts []string) {
	for _, entry := range o.list(key) {
		texts = append(texts, entry.(string))
	}
	return texts
}

func (o object) objects(key string) (objects []object) {
	for _, entry := range o.list(key) {
		objects = append(objects, asObject(entry))
	}
	return objects
}

func reveal(properties resource.PropertyMap) object {
	var open func(resource.PropertyValue) (any, bool)
	open = func(value resource.PropertyValue) (any, bool) {
		if !value.IsSecret() {
			return nil, false
		}
		return value.SecretValue().Element.MapRepl(nil, open), true
	}
	return properties.MapRepl(nil, open)
}
