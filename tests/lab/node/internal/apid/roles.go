package apid

import (
	"context"
	"path"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/resource/meta"
	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/cosi-project/runtime/pkg/state"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/role"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
)

var errNotAuthorized = status.Error(codes.PermissionDenied, "not authorized")

// rolesFor lists who may call a method.
func rolesFor(method string) role.Set {
	switch path.Base(method) {
	case "Containers", "Disks", "Dmesg", "Events", "Get", "HealthCheck", "Hostname", "List", "Logs", "Memory",
		"ServiceList", "Version", "Watch":
		return role.MakeSet(role.Admin, role.Operator, role.Reader)
	case "EtcdAlarmList", "EtcdMemberList", "EtcdStatus":
		return role.MakeSet(role.Admin, role.Operator, role.Reader, role.EtcdBackup)
	case "EtcdSnapshot":
		return role.MakeSet(role.Admin, role.Operator, role.EtcdBackup)
	case "ImagePull", "Reboot", "ServiceRestart", "Shutdown":
		return role.MakeSet(role.Admin, role.Operator)
	default:
		return role.MakeSet(role.Admin)
	}
}

// rolesFromPeer reads the roles in the caller's certificate. An impersonator, which is another node forwarding a
// call, may name its own caller's roles instead.
func rolesFromPeer(ctx context.Context) role.Set {
	caller, _ := peer.FromContext(ctx)
	info, ok := caller.AuthInfo.(credentials.TLSInfo)
	if !ok || len(info.State.PeerCertificates) == 0 {
		return role.Zero
	}
	roles, _ := role.Parse(info.State.PeerCertificates[0].Subject.Organization)
	if forwarded := rolesFromMetadata(ctx); roles.Includes(role.Impersonator) && len(forwarded.Strings()) > 0 {
		return forwarded
	}
	return roles
}

func rolesFromMetadata(ctx context.Context) role.Set {
	roles, _ := role.Parse(metadata.ValueFromIncomingContext(ctx, constants.APIAuthzRoleMetadataKey))
	return roles
}

// authorizing makes the server behind apid check the roles that apid found.
func authorizing() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.MaxRecvMsgSize(constants.GRPCMaxMessageSize),
		grpc.UnaryInterceptor(func(ctx context.Context, request any, info *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
			if !rolesFromMetadata(ctx).IncludesAny(rolesFor(info.FullMethod)) {
				return nil, errNotAuthorized
			}
			return next(ctx, request)
		}),
		grpc.StreamInterceptor(func(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, next grpc.StreamHandler) error {
			if !rolesFromMetadata(stream.Context()).IncludesAny(rolesFor(info.FullMethod)) {
				return errNotAuthorized
			}
			return next(server, stream)
		}),
	}
}

// ForCallers is the view of the resources that apid's callers get: read-only, with secrets for administrators.
func ForCallers(resources state.State) state.CoreState {
	return guarded(resources, func(ctx context.Context) bool { return rolesFromMetadata(ctx).Includes(role.Admin) })
}

// ForAnyone is the view of the resources in maintenance mode: read-only, and without secrets.
func ForAnyone(resources state.State) state.CoreState {
	return guarded(resources, func(context.Context) bool { return false })
}

func guarded(resources state.State, maySeeSecrets func(context.Context) bool) state.CoreState {
	return state.Filter(resources, func(ctx context.Context, access state.Access) error {
		if !access.Verb.Readonly() {
			return status.Error(codes.PermissionDenied, "write access is not allowed")
		}
		definition, err := safe.StateGetByID[*meta.ResourceDefinition](ctx, resources, strings.ToLower(access.ResourceType))
		if err != nil {
			return status.Errorf(codes.PermissionDenied, "resource type %q is not supported", access.ResourceType)
		}
		if definition.TypedSpec().Sensitivity == meta.Sensitive && !maySeeSecrets(ctx) {
			return errNotAuthorized
		}
		namespace := resource.NewMetadata(meta.NamespaceName, meta.NamespaceType, access.ResourceNamespace, resource.VersionUndefined)
		if _, err := resources.Get(ctx, namespace); err != nil {
			return status.Errorf(codes.PermissionDenied, "namespace %q is not supported", access.ResourceNamespace)
		}
		return nil
	})
}
