package host

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/resource/meta"
	"github.com/cosi-project/runtime/pkg/state"
	"github.com/cosi-project/runtime/pkg/state/impl/inmem"
	"github.com/cosi-project/runtime/pkg/state/impl/namespaced"
	"github.com/cosi-project/runtime/pkg/state/registry"
	"github.com/siderolabs/talos/pkg/machinery/resources/block"
	"github.com/siderolabs/talos/pkg/machinery/resources/cluster"
	"github.com/siderolabs/talos/pkg/machinery/resources/config"
	"github.com/siderolabs/talos/pkg/machinery/resources/etcd"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	"github.com/siderolabs/talos/pkg/machinery/resources/network"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	"github.com/siderolabs/talos/pkg/machinery/resources/secrets"
	timeres "github.com/siderolabs/talos/pkg/machinery/resources/time"
	"github.com/siderolabs/talos/pkg/machinery/resources/v1alpha1"
)

// servedKinds are the resources that the node knows. Diagnostics are always empty.
var servedKinds = []meta.ResourceWithRD{
	&block.DiscoveredVolume{}, &block.Disk{}, &block.SystemDisk{}, &block.VolumeStatus{},
	&cluster.Identity{}, &cluster.Info{}, &cluster.Member{},
	&config.MachineConfig{}, &config.MachineType{},
	&etcd.Member{}, &etcd.Spec{},
	&k8s.APIServerConfig{}, &k8s.ControllerManagerConfig{}, &k8s.SchedulerConfig{},
	&k8s.Endpoint{}, &k8s.KubeletSpec{}, &k8s.KubePrismEndpoints{}, &k8s.KubePrismStatuses{},
	&k8s.Manifest{}, &k8s.ManifestStatus{}, &k8s.NodeIP{}, &k8s.Nodename{}, &k8s.NodeStatus{},
	&k8s.StaticPod{}, &k8s.StaticPodStatus{},
	&network.AddressStatus{}, &network.HostnameStatus{}, &network.LinkStatus{}, &network.NodeAddress{},
	&network.TimeServerStatus{},
	&runtime.Diagnostic{}, &runtime.ExtensionStatus{}, &runtime.MachineStatus{}, &runtime.PlatformMetadata{},
	&runtime.SecurityState{}, &runtime.Version{},
	&secrets.CertSAN{},
	&timeres.Status{},
	&v1alpha1.Service{},
}

// Resources is the COSI state that the API serves. It is only an outlet: no part of the node acts on it.
type Resources struct {
	State state.State

	writing sync.Mutex
}

func newResources() (*Resources, error) {
	ctx := context.Background()
	st := state.WrapCore(namespaced.NewState(inmem.Build))
	namespaces, kinds := registry.NewNamespaceRegistry(st), registry.NewResourceRegistry(st)
	err := errors.Join(namespaces.RegisterDefault(ctx), kinds.RegisterDefault(ctx))
	for _, namespace := range []string{
		v1alpha1.NamespaceName, cluster.NamespaceName, config.NamespaceName, etcd.NamespaceName, k8s.NamespaceName,
		k8s.ControlPlaneNamespaceName, network.NamespaceName, secrets.NamespaceName,
	} {
		err = errors.Join(err, namespaces.Register(ctx, namespace, "Talos "+namespace+" resources."))
	}
	for _, kind := range servedKinds {
		err = errors.Join(err, kinds.Register(ctx, kind))
	}
	return &Resources{State: st}, err
}

// Put creates or updates a resource and returns its version, which moves only if the content does.
func (r *Resources) Put(res resource.Resource) string {
	r.writing.Lock()
	defer r.writing.Unlock()
	ctx := context.Background()
	old, err := r.State.Get(ctx, res.Metadata())
	if state.IsNotFoundError(err) {
		must(r.State.Create(ctx, res))
		return res.Metadata().Version().String()
	}
	must(err)
	res.Metadata().SetVersion(old.Metadata().Version())
	if !resource.Equal(old, res) {
		must(r.State.Update(ctx, res))
	}
	return res.Metadata().Version().String()
}

// Remove destroys a resource if it exists.
func (r *Resources) Remove(res resource.Resource) {
	r.writing.Lock()
	defer r.writing.Unlock()
	if err := r.State.Destroy(context.Background(), res.Metadata()); !state.IsNotFoundError(err) {
		must(err)
	}
}

// Replace makes all the only resources of the sample's kind.
func (r *Resources) Replace(sample resource.Resource, all []resource.Resource) {
	for _, res := range all {
		r.Put(res)
	}
	existing, err := r.State.List(context.Background(), sample.Metadata())
	must(err)
	for _, old := range existing.Items {
		if !slices.ContainsFunc(all, func(res resource.Resource) bool { return res.Metadata().ID() == old.Metadata().ID() }) {
			r.Remove(old)
		}
	}
}

// Filled sets the spec of a new resource, so that building and publishing one is a single expression.
func Filled[Spec any, R interface{ TypedSpec() *Spec }](res R, spec Spec) R {
	*res.TypedSpec() = spec
	return res
}

// AsMap gives a Kubernetes object the untyped form in which resources carry it.
func AsMap(object any) map[string]any {
	data, err := json.Marshal(object)
	must(err)
	var fields map[string]any
	must(json.Unmarshal(data, &fields))
	return fields
}

// must guards operations on memory alone, which fail only through a bug.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
