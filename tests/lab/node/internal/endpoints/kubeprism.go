package endpoints

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/nethelpers"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
)

const (
	localhost = "localhost"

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
		b := &balancer{}
		go b.checkHealth(ctx, h, address)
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
				go b.relay(ctx, client, upstreams(h.State()))
			}
		})
	})
}

// upstreams lists the cluster endpoint, a control plane's own API server, and every address of each discovered one.
func upstreams(s host.State) []k8s.KubePrismEndpoint {
	endpoint := s.Config.Cluster().Endpoint()
	port, _ := strconv.ParseUint(endpoint.Port(), 10, 16)
	all := []k8s.KubePrismEndpoint{{Host: endpoint.Hostname(), Port: uint32(cmp.Or(port, 443))}}
	if s.IsControlPlane() {
		all = append(all, k8s.KubePrismEndpoint{Host: localhost, Port: uint32(s.Config.Cluster().LocalAPIServerPort())})
	}
	for _, member := range s.Members {
		for _, address := range member.Addresses {
			if member.ControlPlane != nil {
				all = append(all, k8s.KubePrismEndpoint{Host: address.String(), Port: uint32(member.ControlPlane.APIServerPort)})
			}
		}
	}
	return all
}

// balancer remembers which upstreams answered when they were last dialled.
type balancer struct {
	healthy sync.Map
}

func (b *balancer) isHealthy(upstream k8s.KubePrismEndpoint) bool {
	healthy, _ := b.healthy.Load(upstream)
	return healthy == true
}

func (b *balancer) dial(ctx context.Context, upstream k8s.KubePrismEndpoint) (net.Conn, error) {
	name, dialer := upstream.Host, net.Dialer{Timeout: upstreamTimeout}
	if name == localhost {
		name = "127.0.0.1"
	} else if _, err := netip.ParseAddr(name); err != nil {
		dialer.Timeout *= 3 // A name's addresses share the time.
	}
	conn, err := dialer.DialContext(ctx, "tcp", nethelpers.JoinHostPort(name, int(upstream.Port)))
	b.healthy.Store(upstream, err == nil)
	return conn, err
}

// dialBest prefers the local upstream, which is what preferring low latency comes to, and then any healthy one.
func (b *balancer) dialBest(ctx context.Context, all []k8s.KubePrismEndpoint) (conn net.Conn, err error) {
	var local, healthy, others []k8s.KubePrismEndpoint
	for _, i := range rand.Perm(len(all)) {
		switch upstream := all[i]; {
		case upstream.Host == localhost:
			local = append(local, upstream)
		case b.isHealthy(upstream):
			healthy = append(healthy, upstream)
		default:
			others = append(others, upstream)
		}
	}
	// One try among the unhealthy is enough to notice the first API server before the next check does.
	for _, upstream := range slices.Concat(local, healthy, others[:min(1, len(others))]) {
		if conn, err = b.dial(ctx, upstream); err == nil {
			break
		}
	}
	return conn, err
}

// relay joins a client to an upstream. With none alive, the client sees its connection close.
func (b *balancer) relay(ctx context.Context, client net.Conn, all []k8s.KubePrismEndpoint) {
	defer client.Close()
	server, err := b.dialBest(ctx, all)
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

func (b *balancer) checkHealth(ctx context.Context, h *host.Host, address string) {
	want := func(s host.State) ([]k8s.KubePrismEndpoint, bool) { return upstreams(s), true }
	host.Supervise(ctx, h, want, func(ctx context.Context, all []k8s.KubePrismEndpoint) {
		h.Resources.Put(host.Filled(k8s.NewKubePrismEndpoints(k8s.NamespaceName, k8s.KubePrismEndpointsID),
			k8s.KubePrismEndpointsSpec{Endpoints: all}))
		for pause := time.Duration(0); host.Sleep(ctx, pause); {
			var checks sync.WaitGroup
			for _, upstream := range all {
				checks.Go(func() {
					if conn, err := b.dial(ctx, upstream); err == nil {
						conn.Close()
					}
				})
			}
			checks.Wait()
			healthy := slices.ContainsFunc(all, b.isHealthy)
			if pause = upstreamTimeout; healthy {
				pause = upstreamCheckPeriod
			}
			h.Resources.Put(host.Filled(k8s.NewKubePrismStatuses(k8s.NamespaceName, k8s.KubePrismStatusesID),
				k8s.KubePrismStatusesSpec{Host: address, Healthy: healthy}))
		}
	})
}
