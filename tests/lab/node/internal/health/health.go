// Package health serves the cluster checks that `talosctl health` asks one node to run.
package health

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	clusterapi "github.com/siderolabs/talos/pkg/machinery/api/cluster"
	"github.com/siderolabs/talos/pkg/machinery/client"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/role"
	corev1 "k8s.io/api/core/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/apid"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kube"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/pki"
)

const attemptTimeout = 10 * time.Second

// Server is the cluster service.
type Server struct {
	clusterapi.UnimplementedClusterServiceServer

	Host *host.Host
}

// cluster is what the checks look at.
type cluster struct {
	talos                  *client.Client
	kubernetes             *kube.Client
	controlPlanes, workers []string
}

func (c *cluster) all() []string { return slices.Concat(c.controlPlanes, c.workers) }

// HealthCheck waits for each check in turn, and reports whenever its outcome changes.
func (s *Server) HealthCheck(in *clusterapi.HealthCheckRequest, stream clusterapi.ClusterService_HealthCheckServer) error {
	ctx, cancel := context.WithTimeout(stream.Context(), in.WaitTimeout.AsDuration())
	defer cancel()
	c, err := s.connect(ctx, in.ClusterInfo)
	if err != nil {
		return err
	}
	defer c.talos.Close()
	if len(c.all()) == 0 {
		if c.controlPlanes, c.workers, err = s.discovered(ctx, c); err != nil {
			return err
		}
	}

	last := ""
	report := func(format string, args ...any) {
		if line := fmt.Sprintf(format, args...); line != last {
			last = line
			if stream.Send(&clusterapi.HealthCheckProgress{Message: line}) != nil {
				cancel()
			}
		}
	}
	report("discovered nodes: %q", c.all())
	for _, check := range checks {
		if check.run == nil {
			report("waiting for %s: SKIP", check.name)
			continue
		}
		for err := c.attempt(ctx, check); err != nil; err = c.attempt(ctx, check) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			report("waiting for %s: %v", check.name, err)
			host.Sleep(ctx, time.Second)
		}
		report("waiting for %s: OK", check.name)
	}
	return nil
}

func (c *cluster) attempt(ctx context.Context, check check) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	return check.run(c, ctx)
}

func (s *Server) connect(ctx context.Context, info *clusterapi.ClusterInfo) (*cluster, error) {
	state := s.Host.State()
	if !state.IsControlPlane() {
		return nil, errors.New("kubeconfig is only available on control plane nodes")
	}
	ca := state.Config.Machine().Security().IssuingCA()
	tlsConfig, err := apid.ClientTLS(ca, pki.Bundle(ca, nil), role.Reader)
	if err != nil {
		return nil, err
	}
	tlsConfig.ServerName = state.Network.Hostname.Hostname
	talos, err := client.New(ctx, client.WithTLSConfig(tlsConfig), client.WithEndpoints("127.0.0.1"))
	if err != nil {
		return nil, err
	}
	target := kube.Endpoint(state.Config)
	if forced := info.GetForceEndpoint(); forced != "" {
		if _, _, err := net.SplitHostPort(forced); err != nil {
			forced = net.JoinHostPort(forced, strconv.Itoa(constants.DefaultControlPlanePort))
		}
		target.URL = "https://" + forced
	}
	return &cluster{
		talos: talos, kubernetes: kube.AsAdmin(target, state.Config).Connect(ctx),
		controlPlanes: info.GetControlPlaneNodes(), workers: info.GetWorkerNodes(),
	}, nil
}

func (c *cluster) nodes(ctx context.Context) ([]corev1.Node, error) {
	var list corev1.NodeList
	err := c.kubernetes.Get(ctx, "/api/v1/nodes", &list)
	return list.Items, err
}

// discovered lists the members that the node knows, which are itself alone where the discovery service is out of
// reach. Talos asks Kubernetes only if discovery is turned off.
func (s *Server) discovered(ctx context.Context, c *cluster) (controlPlanes, workers []string, err error) {
	members := s.Host.State().Members
	if len(members) == 0 {
		return c.registered(ctx)
	}
	for _, member := range members {
		if address := member.Addresses[len(member.Addresses)-1].String(); member.ControlPlane != nil {
			controlPlanes = append(controlPlanes, address)
		} else {
			workers = append(workers, address)
		}
	}
	return controlPlanes, workers, nil
}

// registered lists the addresses of Kubernetes's nodes.
func (c *cluster) registered(ctx context.Context) (controlPlanes, workers []string, err error) {
	nodes, err := c.nodes(ctx)
	for _, node := range nodes {
		first := slices.IndexFunc(node.Status.Addresses, func(a corev1.NodeAddress) bool { return a.Type == corev1.NodeInternalIP })
		if first < 0 {
			continue
		}
		if _, ok := node.Labels[constants.LabelNodeRoleControlPlane]; ok {
			controlPlanes = append(controlPlanes, node.Status.Addresses[first].Address)
		} else {
			workers = append(workers, node.Status.Addresses[first].Address)
		}
	}
	return controlPlanes, workers, err
}
