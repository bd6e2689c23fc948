// Command dry-hatalos stands between the engine and the plugin at $HATALOS_PLUGIN. It passes every call on, but asks
// only for a preview of the steps that would call nodes. The engine thus writes the true state of a cluster that has
// no machines.
package main

import (
	"bufio"
	"fmt"
	"log"
	"math"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
)

var callsNodes = []string{"hatalos:index:Bootstrap", "hatalos:index:Rollout", "hatalos:index:EndpointCheck"}

func main() {
	plugin, err := startPlugin()
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	log.Fatal(grpc.NewServer(grpc.MaxRecvMsgSize(math.MaxInt32),
		grpc.UnknownServiceHandler(func(_ any, call grpc.ServerStream) error { return relay(plugin, call) })).Serve(listener))
}

// startPlugin leaves the plugin in our process group, which the engine ends.
func startPlugin() (*grpc.ClientConn, error) {
	cmd := exec.Command(os.Getenv("HATALOS_PLUGIN"), os.Args[1:]...)
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	port, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		return nil, err
	}
	return grpc.NewClient(net.JoinHostPort("127.0.0.1", strings.TrimSpace(port)),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))
}

// relay uses Empty for any message, since it keeps the fields that it does not know.
func relay(plugin *grpc.ClientConn, call grpc.ServerStream) error {
	method, _ := grpc.MethodFromServerStream(call)
	var request proto.Message = &emptypb.Empty{}
	if method == rpc.ResourceProvider_Create_FullMethodName {
		request = &rpc.CreateRequest{}
	}
	if err := call.RecvMsg(request); err != nil {
		return err
	}
	if create, ok := request.(*rpc.CreateRequest); ok && slices.Contains(callsNodes, create.GetType()) {
		create.Preview = true
	}
	var reply emptypb.Empty
	if err := plugin.Invoke(call.Context(), method, request, &reply); err != nil {
		return err
	}
	return call.SendMsg(&reply)
}
