package endpoints

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/nethelpers"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
)

const (
	upstreamTimeout     = 2 * time.Second
	upstreamCheckPeriod = 20 * time.Second
)

// RunKubePrism serves the node's local balancer for the Kubernetes API, if the config enables it.
func RunKubePrism(ctx context.Context, h *host.Host) {
	want := func(s host.State) (int, bool) {
		prism := s.Config.Machine().Features().KubePrism()
		return prism.Port(), prism.Enabled()
	}
	host.Supervise(ctx, h, want, func(ctx context.Context, port int) {
		address := fmt.Sprintf("127.0.0.1:%d", port)
		go publishHealth(ctx, h, address)
		host.Retry(ctx, log.Default(), "serving KubePrism", func() error {
			listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
			if err != nil {
				return err
			}
			defer listener.Close()
			defer context.AfterFunc(ctx, func() { listener.Close() })()
			for {
				client, err := listener.Accept()
				if err != nil {
					return err
				}
				go relay(ctx, client, upstreams(h.State()))
			}
		})
	})
}

// upstreams lists the cluster endpoint, then a control plane's own API server.
func upstreams(s host.State) []k8s.KubePrismEndpoint {
	endpoint := s.Config.Cluster().Endpoint()
	port, _ := strconv.ParseUint(endpoint.Port(), 10, 16)
	all := []k8s.KubePrismEndpoint{{Host: endpoint.Hostname(), Port: uint32(cmp.Or(port, 443))}}
	if s.IsControlPlane() {
		all = append(all, k8s.KubePrismEndpoint{Host: "localhost", Port: uint32(s.Config.Cluster().LocalAPIServerPort())})
	}
	return all
}

// dialNearest connects to the local upstream if it answers, which is what preferring low latency comes to.
func dialNearest(ctx context.Context, all []k8s.KubePrismEndpoint) (conn net.Conn, err error) {
	dialer := net.Dialer{Timeout: upstreamTimeout}
	for _, upstream := range slices.Backward(all) {
		name := upstream.Host
		if name == "localhost" {
			name = "127.0.0.1"
		}
		if conn, err = dialer.DialContext(ctx, "tcp", nethelpers.JoinHostPort(name, int(upstream.Port))); err == nil {
			break
		}
	}
	return conn, err
}

// relay joins a client to an upstream. With none alive, the client sees its connection close.
func relay(ctx context.Context, client net.Conn, all []k8s.KubePrismEndpoint) {
	defer client.Close()
	server, err := dialNearest(ctx, all)
	if err != nil {
		return
	}
	defer server.Close()
	ended := make(chan error, 2)
	pipe := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		ended <- err
	}
	go pipe(client, server)
	go pipe(server, client)
	select {
	case <-ended:
	case <-ctx.Done():
	}
}

func publishHealth(ctx context.Context, h *host.Host, address string) {
	for pause := time.Duration(0); host.Sleep(ctx, pause); {
		all := upstreams(h.State())
		conn, err := dialNearest(ctx, all)
		if pause = upstreamTimeout; err == nil {
			conn.Close()
			pause = upstreamCheckPeriod
		}
		h.Resources.Put(host.Filled(k8s.NewKubePrismEndpoints(k8s.NamespaceName, k8s.KubePrismEndpointsID),
			k8s.KubePrismEndpointsSpec{Endpoints: all}))
		h.Resources.Put(host.Filled(k8s.NewKubePrismStatuses(k8s.NamespaceName, k8s.KubePrismStatusesID),
			k8s.KubePrismStatusesSpec{Host: address, Healthy: err == nil}))
	}
}
