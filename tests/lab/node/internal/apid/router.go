package apid

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/siderolabs/grpc-proxy/proxy"
	"github.com/siderolabs/talos/pkg/machinery/api/common"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

var proxyCalls = grpc.WithDefaultCallOptions(
	grpc.ForceCodecV2(proxy.Codec()), grpc.MaxCallRecvMsgSize(constants.GRPCMaxMessageSize))

// router sends each call to the nodes that its metadata names.
type router struct {
	api   *API
	local *grpc.ClientConn

	mu      sync.Mutex
	remotes map[string]*grpc.ClientConn
}

func (r *router) direct(ctx context.Context, method string) (proxy.Mode, []proxy.Backend, error) {
	md, _ := metadata.FromIncomingContext(ctx)
	mode, targets := proxy.One2One, md["node"]
	if len(targets) > 1 {
		return mode, nil, status.Error(codes.InvalidArgument, "node metadata must be single-valued")
	}
	if nodes, ok := md["nodes"]; ok {
		mode, targets = proxy.One2Many, nodes
	}
	forwards := r.api.identity.Load().forwarding != nil

	switch {
	case len(targets) == 0, len(md["proxyfrom"]) > 0, !forwards && len(targets) == 1 && r.isSelf(targets[0]):
		return proxy.One2One, []proxy.Backend{backend{conn: r.local}}, nil
	case mode == proxy.One2Many && strings.HasPrefix(method, "/cosi."):
		return mode, nil, status.Error(codes.InvalidArgument, "one-2-many proxying is not supported for COSI methods")
	case !forwards:
		return mode, nil, status.Error(codes.PermissionDenied, "no request forwarding")
	}
	backends := make([]proxy.Backend, len(targets))
	for i, target := range targets {
		conn, err := r.remote(target)
		if err != nil {
			return mode, nil, status.Error(codes.Internal, err.Error())
		}
		backends[i] = backend{target: target, conn: conn}
	}
	return mode, backends, nil
}

func (r *router) isSelf(target string) bool {
	network := r.api.host.State().Network
	for _, address := range network.Current {
		if address.String() == target {
			return true
		}
	}
	return slices.Contains(network.Hostname.DNSNames(), target)
}

// remote dials the target exactly as written, even if it is this node, so it must be in that node's certificate.
func (r *router) remote(target string) (*grpc.ClientConn, error) {
	if _, _, err := net.SplitHostPort(target); err == nil || target == "" {
		return nil, fmt.Errorf("invalid target %q", target)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if conn, ok := r.remotes[target]; ok {
		return conn, nil
	}
	pauses := backoff.DefaultConfig
	pauses.MaxDelay = 2 * time.Second
	conn, err := grpc.NewClient("passthrough:///"+net.JoinHostPort(target, strconv.Itoa(constants.ApidPort)), proxyCalls,
		grpc.WithTransportCredentials(credentials.NewTLS(r.api.identity.Load().forwarding)),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: pauses, MinConnectTimeout: 20 * time.Second}))
	if err != nil {
		return nil, err
	}
	r.remotes[target] = conn
	return conn, nil
}

// isStreamed reports whether a method answers with a stream, as opposed to one list of messages.
func isStreamed(method string) bool {
	name := protoreflect.FullName(strings.ReplaceAll(strings.TrimPrefix(method, "/"), "/", "."))
	descriptor, _ := protoregistry.GlobalFiles.FindDescriptorByName(name)
	found, ok := descriptor.(protoreflect.MethodDescriptor)
	return ok && found.IsStreamingServer()
}

// backend is one destination of a call. Without a target it is this node's own services.
type backend struct {
	target string
	conn   *grpc.ClientConn
}

func (b backend) String() string { return b.target }

// GetConnection passes the caller's roles on, and marks the call so that the next node does not forward it again.
func (b backend) GetConnection(ctx context.Context, _ string) (context.Context, *grpc.ClientConn, error) {
	md := metadata.Pairs("proxyfrom", "apid")
	md.Set(constants.APIAuthzRoleMetadataKey, rolesFromPeer(ctx).Strings()...)
	return metadata.NewOutgoingContext(ctx, md), b.conn, nil
}

// AppendInfo names the answering node in a fanned-out reply. Every reply has its metadata in field 1, and protobuf
// merges concatenated messages; a unary reply wraps its one message in a list, which is also field 1.
func (b backend) AppendInfo(streaming bool, reply []byte) ([]byte, error) {
	origin, err := proto.Marshal(&common.Empty{Metadata: &common.Metadata{Hostname: b.target}})
	if err != nil || streaming {
		return slices.Concat(reply, origin), err
	}
	const listField = 1
	tag := protowire.AppendTag(nil, listField, protowire.BytesType)
	if len(reply) == 0 || reply[0] != tag[0] {
		return nil, fmt.Errorf("unexpected message format from %s", b.target)
	}
	message, length := protowire.ConsumeBytes(reply[len(tag):])
	if length < 0 {
		return nil, protowire.ParseError(length)
	}
	return protowire.AppendBytes(tag, slices.Concat(message, origin)), nil
}

// BuildError turns one node's failure into its part of a successful fanned-out reply.
func (b backend) BuildError(streaming bool, failure error) ([]byte, error) {
	message := &common.Empty{
		Metadata: &common.Metadata{Hostname: b.target, Error: failure.Error(), Status: status.Convert(failure).Proto()},
	}
	if streaming {
		return proto.Marshal(message)
	}
	return proto.Marshal(&common.EmptyResponse{Messages: []*common.Empty{message}})
}
