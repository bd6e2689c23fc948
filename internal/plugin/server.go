// Package plugin serves components and custom resources to the Pulumi engine.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/emptypb"
)

// Package is everything that a plugin serves.
type Package struct {
	Name       string
	Version    string
	Schema     string
	Components []Component
	Resources  []Custom
	// Cleanup runs when the engine is done with the plugin, perhaps more than once. It is optional.
	Cleanup func()
}

func (p Package) cleanUp() {
	if p.Cleanup != nil {
		p.Cleanup()
	}
}

// Main serves the package until the engine ends the process.
func (p Package) Main() error {
	defer p.cleanUp()
	return provider.Main(p.Name, func(host *provider.HostClient) (rpc.ResourceProviderServer, error) {
		return p.Server(host), nil
	})
}

// Server returns the package's gRPC service.
func (p Package) Server(host *provider.HostClient) rpc.ResourceProviderServer {
	cancelled, cancel := context.WithCancel(context.Background())
	return &server{pkg: p, host: host, cancelled: cancelled, cancel: cancel}
}

type server struct {
	rpc.UnimplementedResourceProviderServer
	pkg  Package
	host *provider.HostClient
	// cancelled ends on Ctrl-C, which the engine sends as a call of its own. The same call ends every run.
	cancelled context.Context
	cancel    context.CancelFunc
	// self is the engine's reference to the provider that this process is. Old engines do not tell.
	self atomic.Pointer[string]
}

func (s *server) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{Version: s.pkg.Version}, nil
}

// GetSchema adds the version, which schema.json leaves out because the linker may set it.
func (s *server) GetSchema(context.Context, *rpc.GetSchemaRequest) (*rpc.GetSchemaResponse, error) {
	return &rpc.GetSchemaResponse{Schema: strings.Replace(s.pkg.Schema, "{", fmt.Sprintf(`{"version": %q,`, s.pkg.Version), 1)}, nil
}

func (*server) CheckConfig(_ context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	return &rpc.CheckResponse{Inputs: req.GetNews()}, nil
}

// DiffConfig never asks for a replacement, which would make Guard forget and Bootstrap run again.
func (*server) DiffConfig(context.Context, *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	return &rpc.DiffResponse{}, nil
}

func (s *server) Configure(_ context.Context, req *rpc.ConfigureRequest) (*rpc.ConfigureResponse, error) {
	if req.GetUrn() != "" && req.GetId() != "" {
		s.self.Store(new(req.GetUrn() + "::" + req.GetId()))
	}
	return &rpc.ConfigureResponse{AcceptSecrets: true, SupportsPreview: true, AcceptResources: true, AcceptOutputs: true}, nil
}

func (s *server) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	s.cancel()
	s.pkg.cleanUp()
	return &emptypb.Empty{}, nil
}

func (s *server) Check(ctx context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	custom, err := s.custom(req.GetUrn())
	if err != nil {
		return nil, err
	}
	return custom.check(req, s.reporter(ctx, req.GetUrn()))
}

func (s *server) Diff(_ context.Context, req *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	custom, err := s.custom(req.GetUrn())
	if err != nil {
		return nil, err
	}
	return custom.diff(req)
}

func (s *server) Create(ctx context.Context, req *rpc.CreateRequest) (*rpc.CreateResponse, error) {
	id := resource.URN(req.GetUrn()).Name()
	response, err := s.Update(ctx, &rpc.UpdateRequest{Urn: req.GetUrn(), News: req.GetProperties(), Preview: req.GetPreview()})
	if errors.As(err, &UnfinishedError{}) {
		return nil, rpcerror.WithDetails(rpcerror.New(codes.Unknown, err.Error()), &rpc.ErrorResourceInitFailed{
			Id: id, Inputs: req.GetProperties(), Properties: response.GetProperties(), Reasons: []string{err.Error()},
		})
	}
	if err != nil {
		return nil, err
	}
	return &rpc.CreateResponse{Id: id, Properties: response.GetProperties()}, nil
}

func (s *server) Update(ctx context.Context, req *rpc.UpdateRequest) (*rpc.UpdateResponse, error) {
	custom, err := s.custom(req.GetUrn())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.cancelled, cancel)()
	return custom.apply(ctx, req, s.reporter(ctx, req.GetUrn()))
}

func (s *server) Read(ctx context.Context, req *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	response := &rpc.ReadResponse{Id: req.GetId(), Properties: req.GetProperties(), Inputs: req.GetInputs()}
	custom, err := s.custom(req.GetUrn())
	if err != nil {
		// A step of another version of the package must not block a refresh.
		return response, nil
	}
	response.Properties, err = custom.read(ctx, req, s.reporter(ctx, req.GetUrn()))
	return response, err
}

func (s *server) Delete(ctx context.Context, req *rpc.DeleteRequest) (*emptypb.Empty, error) {
	custom, err := s.custom(req.GetUrn())
	if err != nil {
		// A step of another version of the package must not block a destroy.
		return &emptypb.Empty{}, nil
	}
	return &emptypb.Empty{}, custom.delete(ctx, req, s.reporter(ctx, req.GetUrn()))
}

func (s *server) custom(urn string) (Custom, error) {
	token := string(resource.URN(urn).Type())
	i := slices.IndexFunc(s.pkg.Resources, func(custom Custom) bool { return custom.Shape().Token == token })
	if i < 0 {
		return nil, s.unknownType(token)
	}
	return s.pkg.Resources[i], nil
}

func (s *server) unknownType(token string) error {
	return fmt.Errorf("the %s plugin %s has no type %s; install the plugin version that the program was written for", s.pkg.Name, s.pkg.Version, token)
}
