package main

import (
	"path"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// version is that of the official plugin that wraps terraform-provider-aws 5.100.0.
const version = "6.83.4"

// relay passes the engine's calls to the bridge.
type relay struct{ bridge *grpc.ClientConn }

func (r relay) serve(_ any, stream grpc.ServerStream) error {
	fullName, _ := grpc.MethodFromServerStream(stream)
	service := pulumirpc.File_pulumi_provider_proto.Services().ByName("ResourceProvider")
	method := service.Methods().ByName(protoreflect.Name(path.Base(fullName)))
	if method == nil {
		return status.Error(codes.Unimplemented, fullName)
	}
	request, err := newMessage(method.Input())
	if err != nil {
		return err
	}
	reply, err := newMessage(method.Output())
	if err != nil {
		return err
	}
	if err := stream.RecvMsg(request); err != nil {
		return err
	}

	renameTokens(request)
	if err := r.bridge.Invoke(stream.Context(), fullName, request, reply); err != nil {
		return err
	}
	if info, ok := reply.(*pulumirpc.PluginInfo); ok {
		info.Version = version
	}
	return stream.SendMsg(reply)
}

func newMessage(descriptor protoreflect.MessageDescriptor) (proto.Message, error) {
	kind, err := protoregistry.GlobalTypes.FindMessageByName(descriptor.FullName())
	if err != nil {
		return nil, err
	}
	return kind.New().Interface(), nil
}

func renameTokens(request proto.Message) {
	message := request.ProtoReflect()
	for name, rename := range map[protoreflect.Name]func(string) string{
		"urn": bridgeURN, "type": bridgeToken, "tok": bridgeToken,
	} {
		if field := message.Descriptor().Fields().ByName(name); field != nil && message.Has(field) {
			message.Set(field, protoreflect.ValueOfString(rename(message.Get(field).String())))
		}
	}
}
