package plugin

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Shape is what the schema says about a component or a custom resource.
type Shape struct {
	Token           string
	Inputs, Outputs reflect.Type
}

// Custom is a custom resource of any input and output types. Resource is its one implementation.
type Custom interface {
	Shape() Shape
	check(req *rpc.CheckRequest, reporter Reporter) (*rpc.CheckResponse, error)
	diff(req *rpc.DiffRequest) (*rpc.DiffResponse, error)
	apply(ctx context.Context, req *rpc.UpdateRequest, reporter Reporter) (*rpc.UpdateResponse, error)
	read(ctx context.Context, req *rpc.ReadRequest, reporter Reporter) (*structpb.Struct, error)
	delete(ctx context.Context, req *rpc.DeleteRequest, reporter Reporter) error
}

// Resource is a custom resource that is never replaced.
// Its inputs I and outputs O are structs with JSON tags.
type Resource[I, O any] struct {
	Token string
	// Check may refuse a change. Inputs that it sets in change.New, and that the program left out,
	// are stored with the others. It is optional.
	Check func(change *Change[I, O], problems *problem.List)
	// Refuse may stop a deployment that has a stored resource before it. The engine also asks before it deletes another
	// resource in order to replace it, with each input that came from that one unknown as a whole. It is optional.
	Refuse func(change *Change[I, O], problems *problem.List)
	// Incidental names the inputs whose change alone is stored without an update.
	Incidental []string
	// Outdated decides on an update, given whether any input differs. It is optional.
	Outdated func(change *Change[I, O], differs bool) bool
	// Apply creates or updates. In a preview it must call no node, and a nil output is unknown.
	Apply func(ctx context.Context, change *Change[I, O]) (O, error)
	// Read returns the outputs after a refresh. Its change has the stored inputs on both sides. It is optional.
	Read func(ctx context.Context, change *Change[I, O]) (O, error)
	// Delete may refuse a deletion. It must not hang on a dead cluster. It is optional.
	Delete func(ctx context.Context, old I, reporter Reporter) error
}

// Change is a step from a resource's stored inputs to those of the program.
type Change[I, O any] struct {
	// Old is nil before the resource is created.
	Old *I
	New I
	// State is the stored outputs. Older engines do not give them to Check.
	State O
	// Unknown names the inputs of New that have an unknown part, which is left zero.
	Unknown []string
	Preview bool
	Reporter
}

// Shape implements Custom.
func (r Resource[I, O]) Shape() Shape {
	return Shape{Token: r.Token, Inputs: reflect.TypeFor[I](), Outputs: reflect.TypeFor[O]()}
}

func (Resource[I, O]) change(oldInputs, news, state *structpb.Struct) (*Change[I, O], error) {
	change := &Change[I, O]{}
	if len(oldInputs.GetFields()) > 0 {
		change.Old = new(I)
		if _, err := fromWire(oldInputs, change.Old); err != nil {
			return nil, err
		}
	}
	if _, err := fromWire(state, &change.State); err != nil {
		return nil, err
	}
	var err error
	change.Unknown, err = fromWire(news, &change.New)
	return change, err
}

func (r Resource[I, O]) check(req *rpc.CheckRequest, reporter Reporter) (*rpc.CheckResponse, error) {
	change, err := r.change(req.GetOlds(), req.GetNews(), req.GetOldOutputs())
	if err != nil || r.Check == nil {
		return &rpc.CheckResponse{Inputs: req.GetNews()}, err
	}
	change.Reporter = reporter
	var problems problem.List
	r.Check(change, &problems)

	checked, err := toWire(change.New, false)
	if err != nil {
		return nil, err
	}
	maps.Copy(checked.Fields, req.GetNews().GetFields())
	response := &rpc.CheckResponse{Inputs: checked}
	for _, p := range problems.Problems {
		// The path is the component's and not this resource's, so it goes into the reason.
		response.Failures = append(response.Failures, &rpc.CheckFailure{Reason: p.String()})
	}
	return response, nil
}

func (r Resource[I, O]) diff(req *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	olds, err := unmarshal(req.GetOldInputs())
	if err != nil {
		return nil, err
	}
	news, err := unmarshal(req.GetNews())
	if err != nil {
		return nil, err
	}
	var differing []string
	for _, key := range slices.Concat(olds.StableKeys(), news.StableKeys()) {
		if !slices.Contains(r.Incidental, string(key)) && differ(olds[key], news[key]) && !slices.Contains(differing, string(key)) {
			differing = append(differing, string(key))
		}
	}

	outdated := len(differing) > 0
	if r.Outdated != nil || r.Refuse != nil {
		change, err := r.change(req.GetOldInputs(), req.GetNews(), req.GetOlds())
		if err != nil {
			return nil, err
		}
		var problems problem.List
		if r.Refuse != nil {
			r.Refuse(change, &problems)
		}
		if err := problems.Err(); err != nil {
			return nil, err
		}
		if r.Outdated != nil {
			outdated = r.Outdated(change, outdated)
		}
	}
	if !outdated {
		return &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_NONE}, nil
	}
	return &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_SOME, Diffs: differing}, nil
}

func differ(old, next resource.PropertyValue) bool {
	return next.ContainsUnknowns() || !reflect.DeepEqual(plain(old), plain(next))
}

func (r Resource[I, O]) apply(ctx context.Context, req *rpc.UpdateRequest, reporter Reporter) (*rpc.UpdateResponse, error) {
	change, err := r.change(req.GetOldInputs(), req.GetNews(), req.GetOlds())
	if err != nil {
		return nil, err
	}
	change.Preview, change.Reporter = req.GetPreview(), reporter
	outputs, failure := r.Apply(ctx, change)
	properties, err := toWire(outputs, change.Preview)
	return &rpc.UpdateResponse{Properties: properties}, cmp.Or(failure, err)
}

// UnfinishedError is a failure of Apply after which a new resource is stored all the same, with the outputs that Apply
// gave. The next deployment updates it.
type UnfinishedError struct{ error }

// Unfinished marks a failure as an [UnfinishedError].
func Unfinished(err error) error { return UnfinishedError{err} }

func (r Resource[I, O]) read(ctx context.Context, req *rpc.ReadRequest, reporter Reporter) (*structpb.Struct, error) {
	if r.Read == nil || len(req.GetInputs().GetFields()) == 0 {
		return req.GetProperties(), nil
	}
	change, err := r.change(req.GetInputs(), req.GetInputs(), req.GetProperties())
	if err != nil {
		return nil, err
	}
	change.Reporter = reporter
	outputs, err := r.Read(ctx, change)
	if err != nil {
		return nil, err
	}
	return toWire(outputs, false)
}

func (r Resource[I, O]) delete(ctx context.Context, req *rpc.DeleteRequest, reporter Reporter) error {
	if r.Delete == nil {
		return nil
	}
	var old I
	if _, err := fromWire(req.GetOldInputs(), &old); err != nil {
		return err
	}
	return r.Delete(ctx, old, reporter)
}
