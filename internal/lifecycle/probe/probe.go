// Package probe reads one machine through the Talos API, for a rollout and for a diagnosis. It changes nothing.
package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"strings"

	"github.com/blang/semver"
	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/resource/protobuf"
	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/cosi-project/runtime/pkg/state"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	configpb "github.com/siderolabs/talos/pkg/machinery/api/resource/config"
	"github.com/siderolabs/talos/pkg/machinery/resources/config"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	"github.com/siderolabs/talos/pkg/machinery/resources/network"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

// Report is what a node of the cluster says about itself.
type Report struct {
	BootID string
	// Booted says that the boot sequence has finished.
	Booted bool
	// Name is that of its Kubernetes Node, once it has one.
	Name  string
	Talos semver.Version
	// Schematic is empty for an image that did not come from an Image Factory.
	Schematic     string
	HasExtensions bool
	Config        *liveconfig.Config
	Kubelet       Kubelet
	// Waiting names each service that is not up, with its last event.
	Waiting []string
	// Etcd and Pods are set on a control plane.
	Etcd Etcd
	Pods []StaticPod
}

// Read fails unless the machine gives every answer and is not on its way down, so that a report is never a guess.
func Read(ctx context.Context, api talosclient.API) (*Report, error) {
	status, err := safe.StateGetByID[*runtime.MachineStatus](ctx, api.COSI, runtime.MachineStatusID)
	if err != nil {
		return nil, err
	}
	stage := status.TypedSpec().Stage
	if stage != runtime.MachineStageRunning && stage != runtime.MachineStageBooting {
		return nil, fmt.Errorf("the machine is %s", stage)
	}
	r := &Report{Booted: stage == runtime.MachineStageRunning}
	if r.BootID, err = BootID(ctx, api); err != nil {
		return nil, err
	}
	for _, read := range []func(context.Context, talosclient.API) error{r.readConfig, r.readImage, r.readServices, r.readKubelet, r.readPods} {
		if err := read(ctx, api); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// BootID returns an id that changes at every boot.
func BootID(ctx context.Context, api talosclient.API) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := api.Read(ctx, &machineapi.ReadRequest{Path: "/proc/sys/kernel/random/boot_id"})
	if err != nil {
		return "", err
	}
	var id strings.Builder
	if err := Receive(&id, stream); err != nil {
		return "", err
	}
	return strings.TrimSpace(id.String()), nil
}

// Receive copies a stream of bytes from a node.
func Receive(to io.Writer, stream machineapi.MachineService_ReadClient) error {
	for {
		data, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if failure := data.GetMetadata().GetError(); failure != "" {
			return errors.New(failure)
		}
		if _, err := to.Write(data.GetBytes()); err != nil {
			return err
		}
	}
}

// Link returns the name of the link that holds an address. It works in maintenance mode too.
func Link(ctx context.Context, api talosclient.API, address netip.Addr) (string, error) {
	addresses, err := safe.StateListAll[*network.AddressStatus](ctx, api.COSI)
	if err != nil {
		return "", err
	}
	for held := range addresses.All() {
		if held.TypedSpec().Address.Addr() == address {
			return held.TypedSpec().LinkName, nil
		}
	}
	return "", fmt.Errorf("no link holds %s, so there is none to put the VIP on; give the machine's mac", address)
}

// Config returns the config that is in force. It is fetched as text, since machinery refuses that of a newer Talos.
func Config(ctx context.Context, api talosclient.API) (*liveconfig.Config, error) {
	active, err := api.COSI.Get(ctx, resource.NewMetadata(config.NamespaceName, config.MachineConfigType, config.ActiveID, resource.VersionUndefined),
		state.WithGetUnmarshalOptions(state.WithSkipProtobufUnmarshal()))
	if err != nil {
		return nil, fmt.Errorf("reading the machine config: %w", err)
	}
	packed, ok := active.(*protobuf.Resource)
	if !ok {
		return nil, fmt.Errorf("the machine config came as a %T", active)
	}
	message, err := packed.Marshal()
	var spec configpb.MachineConfigSpec
	if err := cmp.Or(err, proto.Unmarshal(message.GetSpec().GetProtoSpec(), &spec)); err != nil {
		return nil, fmt.Errorf("unpacking the machine config: %w", err)
	}
	return liveconfig.Parse(string(spec.GetYamlMarshalled()))
}

// SecureBoot reports whether the machine's firmware starts only a signed Talos. It works in maintenance mode too.
func SecureBoot(ctx context.Context, api talosclient.API) (bool, error) {
	security, err := safe.StateGetByID[*runtime.SecurityState](ctx, api.COSI, runtime.SecurityStateID)
	return err == nil && security.TypedSpec().SecureBoot, unlessNotFound(err)
}

// Platform returns Talos's name for what the machine runs on, such as metal or aws. It is empty while that is unknown.
func Platform(ctx context.Context, api talosclient.API) (string, error) {
	about, err := safe.StateGetByID[*runtime.PlatformMetadata](ctx, api.COSI, runtime.PlatformMetadataID)
	if err != nil {
		return "", unlessNotFound(err)
	}
	return about.TypedSpec().Platform, nil
}

func (r *Report) readConfig(ctx context.Context, api talosclient.API) (err error) {
	if r.Config, err = Config(ctx, api); err != nil {
		return err
	}
	name, err := safe.StateGetByID[*k8s.Nodename](ctx, api.COSI, k8s.NodenameID)
	if err == nil {
		r.Name = name.TypedSpec().Nodename
	}
	return unlessNotFound(err)
}

func (r *Report) readImage(ctx context.Context, api talosclient.API) error {
	reply, err := api.Version(ctx, &emptypb.Empty{})
	if err != nil {
		return err
	}
	if r.Talos, err = semver.ParseTolerant(only(reply.GetMessages()).GetVersion().GetTag()); err != nil {
		return fmt.Errorf("reading the Talos version: %w", err)
	}
	r.Schematic, r.HasExtensions, err = Extensions(ctx, api)
	return err
}

// Extensions returns the schematic that a machine runs, if any, and whether it has extensions. It works in maintenance mode too.
func Extensions(ctx context.Context, api talosclient.API) (schematic string, some bool, err error) {
	extensions, err := safe.StateListAll[*runtime.ExtensionStatus](ctx, api.COSI)
	if err != nil {
		return "", false, err
	}
	for extension := range extensions.All() {
		// The factory records an image's schematic as an extension.
		if about := extension.TypedSpec().Metadata; about.Name == "schematic" {
			schematic = about.Version
		} else {
			some = true
		}
	}
	return schematic, some, nil
}

// list returns the names in a directory, which need not exist.
func list(ctx context.Context, api talosclient.API, dir string) (names []string, err error) {
	stream, err := api.List(ctx, &machineapi.ListRequest{Root: dir})
	for err == nil {
		var entry *machineapi.FileInfo
		if entry, err = stream.Recv(); err == nil && entry.GetRelativeName() != "." {
			names = append(names, entry.GetRelativeName())
		}
	}
	// Talos gives a missing directory no status code of its own.
	if errors.Is(err, io.EOF) || strings.Contains(err.Error(), "no such file or directory") {
		return names, nil
	}
	return nil, fmt.Errorf("listing %s: %w", dir, err)
}

// only returns the message of a reply from one node. Protobuf's getters accept the nil for none.
func only[T any](messages []*T) *T {
	if len(messages) == 0 {
		return nil
	}
	return messages[0]
}

func unlessNotFound(err error) error {
	if err != nil && state.IsNotFoundError(err) {
		return nil
	}
	return err
}

// SchematicOrEmpty returns the node's schematic. An image that came from no factory counts as one without extensions.
func (r *Report) SchematicOrEmpty() string { return cmp.Or(r.Schematic, machineconfig.EmptySchematic) }

// Installed returns what the node runs, as at the end of an installer's name.
func (r *Report) Installed() string { return r.SchematicOrEmpty() + ":v" + r.Talos.String() }
