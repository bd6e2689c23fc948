// Command instant-openstack stands in for the OpenStack plugin where only the number of resources matters. It calls no
// cloud: a lookup finds what was asked for, and a resource is its inputs and an address.
package main

import (
	"context"
	"crypto/rand"
	"log"
	"maps"
	"net/netip"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

func main() {
	err := provider.Main("openstack", func(*provider.HostClient) (rpc.ResourceProviderServer, error) {
		return &server{lastAddress: netip.MustParseAddr("10.0.0.1")}, nil
	})
	if err != nil {
		log.Fatal(err)
	}
}

// server leaves Diff to the engine, which compares inputs, and supports no preview, so that new outputs are unknown.
type server struct {
	rpc.UnimplementedResourceProviderServer

	mu          sync.Mutex
	lastAddress netip.Addr
}

func (*server) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{Version: "5.5.1"}, nil
}

func (*server) Configure(context.Context, *rpc.ConfigureRequest) (*rpc.ConfigureResponse, error) {
	return &rpc.ConfigureResponse{}, nil
}

func (*server) Check(_ context.Context, r *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	return &rpc.CheckResponse{Inputs: r.GetNews()}, nil
}

func (*server) Diff(context.Context, *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	return &rpc.DiffResponse{}, nil
}

func (*server) Invoke(_ context.Context, r *rpc.InvokeRequest) (*rpc.InvokeResponse, error) {
	found, err := with(r.GetArgs(), map[string]any{"id": "found"})
	return &rpc.InvokeResponse{Return: found}, err
}

func (s *server) Create(_ context.Context, r *rpc.CreateRequest) (*rpc.CreateResponse, error) {
	var outputs map[string]any
	switch r.GetType()[strings.LastIndex(r.GetType(), ":")+1:] {
	case "Network":
		outputs = map[string]any{"mtu": 1450}
	case "Port":
		outputs = map[string]any{"allFixedIps": []any{s.nextAddress().String()}, "macAddress": "fa:16:3e:00:00:01"}
	case "Instance":
		outputs = map[string]any{"flavorId": "3", "availabilityZone": "nova", "blockDevices": []any{}}
	case "LoadBalancer":
		outputs = map[string]any{"flavorId": ""}
	case "FloatingIp":
		outputs = map[string]any{"address": "203.0.113.10"}
	}
	state, err := with(r.GetProperties(), outputs)
	return &rpc.CreateResponse{Id: rand.Text(), Properties: state}, err
}

func (s *server) nextAddress() netip.Addr {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastAddress = s.lastAddress.Next()
	return s.lastAddress
}

func with(given *structpb.Struct, more map[string]any) (*structpb.Struct, error) {
	all := given.AsMap()
	maps.Copy(all, more)
	return structpb.NewStruct(all)
}
