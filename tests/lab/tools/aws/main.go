// Command pulumi-resource-aws serves terraform-provider-aws under the tokens of the official Pulumi plugin, which
// wraps the same provider code. Pulumi's dynamic bridge does the work; this program starts it and translates tokens.
//
// It expects the bridge, pulumi-resource-terraform-provider, and terraform-provider-aws on PATH.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("pulumi-resource-aws: ", err)
	}
}

func run() error {
	if os.Getenv("AWS_ENDPOINT_URL") == "" || os.Getenv("AWS_EC2_METADATA_DISABLED") != "true" {
		return errors.New("this build is for the lab, which sets AWS_ENDPOINT_URL and AWS_EC2_METADATA_DISABLED")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	bridge, err := startBridge(ctx)
	if err != nil {
		return err
	}
	defer bridge.Close()

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := grpc.NewServer(grpc.UnknownServiceHandler(relay{bridge}.serve))
	context.AfterFunc(ctx, server.Stop)
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	return server.Serve(listener)
}

// startBridge runs the dynamic bridge on the Terraform provider. Both stay in this process's group, which is what the
// engine ends when it is done with a plugin.
func startBridge(ctx context.Context) (*grpc.ClientConn, error) {
	provider, err := exec.LookPath("terraform-provider-aws")
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, "pulumi-resource-terraform-provider", os.Args[1:]...)
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	output := bufio.NewReader(stdout)
	port, err := output.ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("the bridge announced no port: %w", err)
	}
	go func() { _, _ = io.Copy(os.Stderr, output) }()

	conn, err := grpc.NewClient("127.0.0.1:"+strings.TrimSpace(port),
		grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	_, err = pulumirpc.NewResourceProviderClient(conn).Parameterize(ctx, &pulumirpc.ParameterizeRequest{
		Parameters: &pulumirpc.ParameterizeRequest_Args{Args: &pulumirpc.ParameterizeRequest_ParametersArgs{
			Args: []string{provider, "--include", strings.Join(terraformNames(), ",")},
		}},
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("loading %s: %w", provider, err), conn.Close())
	}
	return conn, nil
}
