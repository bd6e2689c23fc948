package components

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// ControlPlaneIngressArgs are the inputs of an ingress on a cluster's control planes.
type ControlPlaneIngressArgs struct {
	// Cluster is the cluster to serve from. Pass the handle output of a HATalosCluster.
	Cluster pulumi.StringInput `pulumi:"cluster" schema:"required,secret"`
	// Mode is the way that clients reach the ingress. It can change at any time.
	Mode IngressMode `pulumi:"mode" schema:"required"`
	// Address is the VIP in mode vip, where on OpenStack it defaults to the cluster's openstack.controlPlaneIngressVip.
	// In mode external it is your balancer's address or name.
	Address pulumi.StringInput `pulumi:"address"`
	// DNSName is a DNS name that you point at the ingress's addresses. The url output then uses it.
	DNSName pulumi.StringInput `pulumi:"dnsName"`
	// ExtraSANs are more names and addresses for the certificate, such as *.admin.example.com.
	ExtraSANs pulumi.StringArrayInput `pulumi:"extraSans"`
	// AllowedCIDRs are the ranges or addresses that may connect. Nodes and pods need no entry.
	AllowedCIDRs pulumi.StringArrayInput `pulumi:"allowedCidrs" schema:"required"`
	// Public puts a floating IP on the VIP, on OpenStack.
	Public bool `pulumi:"public"`
	// FloatingIP is a floating IP that you allocated, to use in place of a new one. It implies public. It cannot be the
	// one that the ingress allocated for itself.
	FloatingIP pulumi.StringInput `pulumi:"floatingIp"`
	// Port is where clients connect, with HTTPS. It defaults to 443.
	Port int `pulumi:"port"`
	// HostPort is the port of the control planes to which your balancer connects in mode external. It defaults to the
	// value of port.
	HostPort int `pulumi:"hostPort"`
	// ClassName is the ingressClassName of the Ingresses that it serves. It defaults to control-plane.
	ClassName string `pulumi:"className"`
	// TLS says where the certificate comes from. By default the ingress makes an authority of its own.
	TLS *IngressTLSArgs `pulumi:"tls"`
	// Traefik changes the Helm chart of Traefik, the ingress's controller.
	Traefik *ChartArgs `pulumi:"traefik"`
	// MetalLB changes the Helm chart of MetalLB, which mode vip installs.
	MetalLB *ChartArgs `pulumi:"metallb"`
	// MetalLBNamespace is the namespace of a MetalLB that you run yourself. Mode vip then uses that one, and installs
	// none.
	MetalLBNamespace string `pulumi:"metallbNamespace"`
	// Timeout is how long each chart's pods may take to be ready, written like 90s or 15m. It defaults to 10m.
	Timeout string `pulumi:"timeout"`
}

// IngressTLSArgs are the source of an ingress's certificate. Certificates and keys are PEM text.
type IngressTLSArgs struct {
	// Validity is how long an issued certificate lasts, such as 90d. It defaults to 365d. A deployment renews the
	// certificate once two thirds of that time have passed.
	Validity string `pulumi:"validity"`
	// CACertificate is the certificate of your own authority, followed by those of its issuers if it has any.
	CACertificate pulumi.StringInput `pulumi:"caCertificate"`
	// CAKey is the authority's key, with which the ingress's certificate is issued and renewed.
	CAKey pulumi.StringInput `pulumi:"caKey" schema:"secret"`
	// Certificate is a certificate of your own to serve, followed by those of its issuers. You must renew it yourself.
	Certificate pulumi.StringInput `pulumi:"certificate"`
	// Key is the private key of your own certificate.
	Key pulumi.StringInput `pulumi:"key" schema:"secret"`
}

// IngressMode is a way to reach a control-plane ingress.
type IngressMode string

const (
	// IngressModeVIP is one address, which MetalLB moves between the control planes on a layer 2 network.
	IngressModeVIP IngressMode = "vip"
	// IngressModeNodeAddresses is every control plane's own address. It is only as available as the DNS that lists them.
	IngressModeNodeAddresses IngressMode = "nodeAddresses"
	// IngressModeExternal is a balancer of your own in front of the control planes.
	IngressModeExternal IngressMode = "external"
)
