package plan

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/chart"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Addon names an add-on by its switch.
type Addon string

// The add-ons.
const (
	CloudController Addon = "cloudController"
	Cilium          Addon = "cilium"
	CSI             Addon = "csi"
	MetricsServer   Addon = "metricsServer"
	LocalPath       Addon = "localPath"
	Ingress         Addon = "ingress"
)

// AllAddons lists the add-ons.
var AllAddons = []Addon{CloudController, Cilium, CSI, MetricsServer, LocalPath, Ingress}

// Path is the property path of the add-on's switch.
func (a Addon) Path() string { return "addons." + string(a) }

// ChartPath is the property path of the settings of the add-on's chart.
func (a Addon) ChartPath() string { return "addons.charts." + string(a) }

// IngressController is what the ingress add-on installs.
type IngressController string

// The ingress controllers.
const (
	Traefik IngressController = "traefik"
	Nginx   IngressController = "nginx"
)

// The ports on which the ingress add-on listens.
const (
	HTTPPort  = 80
	HTTPSPort = 443
)

// IngressPorts lists them.
var IngressPorts = []int{HTTPPort, HTTPSPort}

// LocalPathDirectory holds the volumes of the localPath add-on on each node.
const LocalPathDirectory = "/var/local-path-provisioner"

// AddonsRequest holds the add-ons' settings as the user typed them.
type AddonsRequest struct {
	On                map[Addon]bool
	Charts            map[Addon]chart.Overrides
	IngressController string
	IngressCIDRs      input.List[string]
	CertApproverImage string
	Timeout           string
}

// Addons are what runs beside Kubernetes.
type Addons struct {
	On      map[Addon]bool
	Charts  map[Addon]chart.Overrides
	Ingress WorkloadIngress
	// CertApproverImage is empty for the default.
	CertApproverImage string
	Timeout           time.Duration
}

// Any reports whether an add-on is on.
func (a Addons) Any() bool {
	return slices.ContainsFunc(AllAddons, func(addon Addon) bool { return a.On[addon] })
}

// WorkloadIngress is where the ingress add-on runs, and for whom.
type WorkloadIngress struct {
	Controller IngressController
	// Pools all have one role. There are none while the add-on is off.
	Pools []*Pool
	// Clients are those that a firewall admits. Restricted says that the program listed them.
	Clients    input.List[netip.Prefix]
	Restricted bool
}

// WorkloadRole is that of the nodes which run the user's pods.
func (c *Cluster) WorkloadRole() Role {
	if slices.ContainsFunc(c.Pools, func(pool *Pool) bool { return pool.Role == Worker }) {
		return Worker
	}
	return ControlPlane
}

var imageReference = regexp.MustCompile(`^[a-z0-9][\w.:/-]*(:\w[\w.-]*|@sha256:[0-9a-f]{64})$`)

func (c *Cluster) buildAddons(problems *problem.List, req AddonsRequest) {
	c.CloudController = req.On[CloudController]
	c.Addons = Addons{
		On: req.On, Charts: req.Charts,
		CertApproverImage: strings.TrimSpace(req.CertApproverImage),
		Timeout:           parseDuration(problems, "timeouts.addons", req.Timeout, 10*time.Minute),
	}
	if image := c.Addons.CertApproverImage; image != "" && !imageReference.MatchString(image) {
		problems.Addf("addons.certApproverImage", "%q is not an image with a tag or a digest; write one like registry.example.com/approver:0.11.0", image)
	}
	for _, addon := range AllAddons {
		if req.Charts[addon].Given() && !req.On[addon] {
			problems.Warnf(addon.ChartPath(), "it has no effect while %s is off", addon.Path())
		}
	}
	for _, addon := range []Addon{CloudController, CSI} {
		if req.On[addon] && !c.Platform.CloudController && c.Platform.Name != "" {
			problems.Addf(addon.Path(), "it is not offered on %s; remove it", c.Platform.Name)
		}
	}
	c.buildWorkloadIngress(problems, req)
}

func (c *Cluster) buildWorkloadIngress(problems *problem.List, req AddonsRequest) {
	const controllerPath, clientsPath = "addons.ingressController", "addons.ingressCidrs"
	ingress := &c.Addons.Ingress
	ingress.Controller = parseChoice(problems, controllerPath, req.IngressController, "", []IngressController{Traefik, Nginx}, Traefik)
	ingress.Clients = parseAllowList(problems, clientsPath, req.IngressCIDRs)
	if !req.On[Ingress] {
		if req.IngressController != "" || len(req.IngressCIDRs) > 0 {
			problems.Warnf(Ingress.Path(), "it is off, so %s and %s have no effect", controllerPath, clientsPath)
		}
		return
	}
	if ingress.Controller == Nginx {
		problems.Warnf(controllerPath, "ingress-nginx is retired, and has had no security fixes since March 2026; move to traefik")
	}
	for _, pool := range c.Pools {
		// Every machine of the user's own counts as public.
		if public := pool.Public || pool.Placement != nil && pool.Placement.Public || !c.Platform.CreatesMachines; public && pool.Role == c.WorkloadRole() {
			ingress.Pools = append(ingress.Pools, pool)
		}
	}
	if len(ingress.Pools) == 0 && len(c.Pools) > 0 {
		problems.Addf(Ingress.Path(), "it runs on the public pools of workers, and there is none; add a pool with public: true")
	}
	switch ingress.Restricted = len(req.IngressCIDRs) > 0; {
	case !ingress.Restricted:
		ingress.Clients = input.ListOf(netip.PrefixFrom(netip.IPv4Unspecified(), 0))
		if c.Network.DualStack() {
			ingress.Clients = append(ingress.Clients, input.Of(netip.PrefixFrom(netip.IPv6Unspecified(), 0)))
		}
	case len(ingress.Clients) == 0 && !problems.Has(clientsPath):
		problems.Addf(clientsPath, "all its entries are blank; write the clients' ranges, or remove it to admit everyone")
	}
}
