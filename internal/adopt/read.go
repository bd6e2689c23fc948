package adopt

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/siderolabs/talos/pkg/machinery/client"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
	"github.com/siderolabs/talos/pkg/machinery/resources/network"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/brief"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

// cluster is what the nodes say of themselves.
type cluster struct {
	secrets *secrets.Bundle
	// nodes has a control plane first.
	nodes []*node
}

type node struct {
	*probe.Report
	address netip.Addr
	// subnets hold the addresses of its Kubernetes Node.
	subnets []netip.Prefix
}

// read uses the talosconfig only for a control plane's config. It then calls the nodes as a deployment will.
func read(ctx context.Context, path, contextName string) (cluster, error) {
	config, endpoints, err := firstConfig(ctx, path, contextName)
	if err != nil {
		return cluster{}, fmt.Errorf("--talosconfig: %w; give one with the role os:admin, whose endpoints are control planes", err)
	}
	c := cluster{secrets: secrets.NewBundleFromConfig(secrets.NewClock(), config.Provider())}
	access := desired.Access{Authorities: pki.AuthoritiesOf(c.secrets), Metal: true, KubernetesURL: config.Provider().Cluster().Endpoint().String()}
	for _, endpoint := range endpoints {
		host := strings.Trim(strings.TrimSuffix(endpoint, fmt.Sprint(":", plan.TalosPort)), "[]")
		access.SpareURLs = append(access.SpareURLs, "https://"+net.JoinHostPort(host, strconv.Itoa(plan.KubernetesPort)))
	}
	kubernetes, kubernetesErr := access.Kubernetes()
	talos, err := access.Talos()
	if err = errors.Join(kubernetesErr, err); err != nil {
		return c, err
	}
	defer talos.Close()
	objects, err := kubernetes.Core.Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return c, fmt.Errorf("listing the cluster's Nodes: %w", err)
	}

	c.nodes = make([]*node, len(objects.Items))
	failures := make([]error, len(objects.Items))
	var group errgroup.Group
	group.SetLimit(observe.ParallelCalls)
	for i, object := range objects.Items {
		group.Go(func() (err error) {
			if c.nodes[i], err = readNode(ctx, talos, kube.Addresses(&object)); err != nil {
				failures[i] = fmt.Errorf("%s: %w", object.Name, err)
			}
			return nil
		})
	}
	_ = group.Wait()
	if err := brief.Join(failures); err != nil {
		return c, fmt.Errorf("%w\nEvery node must answer at its own address, as in a deployment; start these, or delete their Nodes, "+
			"or reach them through HTTPS_PROXY", err)
	}
	if !slices.ContainsFunc(c.nodes, func(n *node) bool { return n.Config.ControlPlane() }) {
		return c, errors.New("no control plane has a Kubernetes Node, and the package needs one for every machine")
	}
	slices.SortStableFunc(c.nodes, func(a, b *node) int { return strings.Compare(string(a.role()), string(b.role())) })
	return c, nil
}

func (n *node) role() plan.Role {
	if n.Config.ControlPlane() {
		return plan.ControlPlane
	}
	return plan.Worker
}

func firstConfig(ctx context.Context, path, contextName string) (*liveconfig.Config, []string, error) {
	// Machinery would create a file that is missing.
	if _, err := os.Stat(path); err != nil && path != "" {
		return nil, nil, err
	}
	options := []client.OptionFunc{client.WithConfigFromFile(path)}
	if contextName != "" {
		options = append(options, client.WithContextName(contextName))
	}
	talos, err := client.New(ctx, options...)
	if err != nil {
		return nil, nil, err
	}
	defer talos.Close()
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	config, err := probe.Config(ctx, talosclient.API{COSI: talos.COSI})
	if err == nil && !config.ControlPlane() {
		err = errors.New("a worker answers at its endpoint")
	}
	return config, talos.GetEndpoints(), err
}

func readNode(ctx context.Context, talos *talosclient.Client, addresses []netip.Addr) (n *node, err error) {
	if len(addresses) == 0 {
		return nil, errors.New("its Node has no address")
	}
	n, api := &node{address: addresses[0]}, talos.Node(addresses[0])
	if n.Report, err = probe.Read(ctx, api); err != nil {
		return nil, err
	}
	held, err := safe.StateListAll[*network.AddressStatus](ctx, api.COSI)
	for _, address := range addresses {
		if status, found := held.Find(func(s *network.AddressStatus) bool { return s.TypedSpec().Address.Addr() == address }); found {
			n.subnets = append(n.subnets, status.TypedSpec().Address.Masked())
		}
	}
	return n, err
}
