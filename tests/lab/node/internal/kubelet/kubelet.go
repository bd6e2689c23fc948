// Package kubelet stands in for the kubelet, and for the parts of Talos that tend the Node object. It joins with
// the bootstrap token and then acts as its own node, so Kubernetes restricts it as it would the real one. The only
// pods it runs are the control plane's.
package kubelet

import (
	"context"
	"fmt"
	"log"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/siderolabs/gen/xslices"
	sideronet "github.com/siderolabs/net"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kube"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/netstack"
)

// ServiceID is the kubelet's name among the Talos services.
const ServiceID = "kubelet"

// startupTime is how long the kubelet, or a container, takes to count as up.
const startupTime = time.Second

// settings is everything that, by changing, restarts the kubelet.
type settings struct {
	Image       string
	Flags       host.Flags
	ExtraConfig map[string]any
	// Join is the access by bootstrap token.
	Join              kube.Access
	TaintControlPlane bool
	SkipRegistration  bool
	Restarts          int
}

func (s settings) nodeName() string { return strings.ToLower(s.Flags["hostname-override"]) }

func (s settings) nodeIPs() []netip.Addr {
	var addresses []netip.Addr
	for text := range strings.SplitSeq(s.Flags["node-ip"], ",") {
		if address, err := netip.ParseAddr(text); err == nil {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// settingsOf reports false while the kubelet cannot start, as when no address is in nodeIP.validSubnets.
func settingsOf(s host.State) (settings, bool) {
	if !s.Settled() {
		return settings{}, false
	}
	cluster, kubelet := s.Config.Cluster(), s.Config.Machine().Kubelet()
	flags := host.Flags{
		"hostname-override": s.Network.Hostname.Hostname,
		"node-ip":           strings.Join(xslices.Map(pickNodeIPs(s), netip.Addr.String), ","),
	}
	if kubelet.RegisterWithFQDN() {
		flags["hostname-override"] = s.Network.Hostname.FQDN()
	}
	if cluster.ExternalCloudProvider().Enabled() {
		flags["cloud-provider"] = "external"
	}
	err := flags.Merge(kubelet.ExtraArgs(), host.FlagRules{Denied: []string{
		"bootstrap-kubeconfig", "kubeconfig", "container-runtime", "container-runtime-endpoint", "config", "cert-dir",
	}})
	wanted := settings{
		Image: kubelet.Image(), Flags: flags, ExtraConfig: kubelet.ExtraConfig(),
		Join:              kube.Access{Target: kube.ForComponents(s.Config), Token: cluster.Token().ID() + "." + cluster.Token().Secret()},
		TaintControlPlane: s.IsControlPlane() && !cluster.ScheduleOnControlPlanes(),
		SkipRegistration:  kubelet.SkipNodeRegistration(),
		Restarts:          s.KubeletRestarts,
	}
	return wanted, err == nil && len(wanted.nodeIPs()) > 0
}

// pickNodeIPs returns the first valid address of each family.
func pickNodeIPs(s host.State) []netip.Addr {
	subnets := s.Config.Machine().Kubelet().NodeIP().ValidSubnets()
	if len(subnets) == 0 {
		subnets = xslices.Map(s.Config.Cluster().Network().ServiceCIDRs(), func(cidr string) string {
			if strings.Contains(cidr, ":") {
				return "::/0"
			}
			return "0.0.0.0/0"
		})
	}
	valid, _ := sideronet.FilterIPs(s.Network.Routed, netstack.WithoutVIPs(subnets, s.Config))
	var picked []netip.Addr
	for _, address := range valid {
		if !slices.ContainsFunc(picked, func(other netip.Addr) bool { return other.Is4() == address.Is4() }) {
			picked = append(picked, address)
		}
	}
	return picked
}

// kubelet is one start of the kubelet.
type kubelet struct {
	settings

	host   *host.Host
	log    *log.Logger
	client *kube.Client
}

// Run keeps the kubelet service going until ctx ends.
func Run(ctx context.Context, h *host.Host) error {
	output, err := h.OpenLog(ServiceID)
	if err != nil {
		return err
	}
	defer output.Close()
	logger := log.New(output, "", log.LstdFlags)
	if !h.AwaitTimeSync(ctx, ServiceID) {
		return nil
	}
	host.Supervise(ctx, h, settingsOf, func(ctx context.Context, wanted settings) {
		k := &kubelet{settings: wanted, host: h, log: logger}
		k.publishSpec()
		if h.AwaitImage(ctx, ServiceID, k.Image) {
			k.run(ctx)
		}
		h.SetService(ServiceID, host.Finished, "Service finished successfully")
	})
	return nil
}

func (k *kubelet) publishSpec() {
	resources := k.host.Resources
	resources.Put(host.Filled(k8s.NewNodeIP(k8s.NamespaceName, k8s.KubeletID), k8s.NodeIPSpec{Addresses: k.nodeIPs()}))
	resources.Put(host.Filled(k8s.NewKubeletSpec(k8s.NamespaceName, k8s.KubeletID), k8s.KubeletSpecSpec{
		Image: k.Image, Args: k.Flags.Args(), Config: k.ExtraConfig, ExpectedNodename: k.nodeName(),
	}))
}

func (k *kubelet) run(ctx context.Context) {
	k.log.Printf("starting kubelet %s as node %s", k.version(), k.nodeName())
	k.host.RecordComponent(machine.ComponentStarted, ServiceID, k.version())
	k.host.SetService(ServiceID, host.Running, "Started task kubelet for container kubelet")
	k.host.Update(func(s *host.State) { s.Kubelet = host.Kubelet{NodeName: k.nodeName(), NodeIPs: k.nodeIPs()} })
	if !host.Sleep(ctx, startupTime) {
		return
	}
	k.host.SetHealth(ServiceID, nil)
	if k.SkipRegistration {
		<-ctx.Done()
		return
	}

	identity, ok := k.obtainIdentity(ctx)
	if !ok {
		return
	}
	k.host.Update(func(s *host.State) { s.Kubelet.Identity = identity })
	k.client = kube.Access{Target: k.Join.Target, Identity: identity}.Connect(ctx)
	what := fmt.Sprintf("Unable to register node %q with API server", k.nodeName())
	if !host.Retry(ctx, k.log, what, func() error { return k.register(ctx) }) {
		return
	}
	loops := host.NewGroup(ctx)
	defer loops.Stop()
	loops.Go(k.renewLease)
	loops.Go(k.syncPods)
	k.reportStatus(ctx)
}

func (k *kubelet) version() string {
	return strings.TrimSuffix(strings.TrimSuffix(host.ImageTag(k.Image), "-fat"), "-slim")
}

// networkProblem says why pods would get no network. Flannel is taken to work, and any other CNI once it is installed.
func networkProblem(s host.State) string {
	if s.Config.Cluster().Network().CNI().Name() == constants.FlannelCNI || s.Node != nil && s.Node.Annotations[kube.CNIAnnotation] != "" {
		return ""
	}
	return "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady " +
		"message:Network plugin returns error: cni plugin not initialized"
}
