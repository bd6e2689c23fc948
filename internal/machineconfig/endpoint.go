package machineconfig

import (
	"net/netip"

	"go.yaml.in/yaml/v4"
)

// Issuer is the service-account issuer and audience. Talos would use the endpoint's URL, so that
// moving the endpoint, or restoring a snapshot behind another one, would void every token.
const Issuer = "https://kubernetes.default.svc.cluster.local"

const (
	issuerFlag   = "service-account-issuer"
	audienceFlag = "api-audiences"
)

// Endpoint is what a config says about the API endpoint.
type Endpoint struct {
	// URL is the Kubernetes API as nodes reach it.
	URL string
	// SANs go into the certificates of both APIs.
	SANs []string
	// VIP is valid when the control planes share the address themselves.
	VIP netip.Addr
}

func issuerArgs() map[string]string {
	return map[string]string{issuerFlag: Issuer, audienceFlag: Issuer}
}

// addressFilter admits the ranges, but never the VIP: it moves, and a member's address must not.
func (e Endpoint) addressFilter(ranges []netip.Prefix) []string {
	filter := texts(ranges)
	if e.VIP.IsValid() {
		filter = append(filter, "!"+netip.PrefixFrom(e.VIP, e.VIP.BitLen()).String())
	}
	return filter
}

// tree is a mapping in a patch. Machinery's own types would also write their empty fields.
type tree map[string]any

// WorkerPatch returns the patch that a worker of the user's own needs to use the endpoint.
func (e Endpoint) WorkerPatch() (string, error) {
	text, err := yaml.Marshal(tree{
		"machine": tree{"certSANs": e.SANs},
		"cluster": tree{"controlPlane": tree{"endpoint": e.URL}},
	})
	return string(text), err
}

// ControlPlanePatch returns the patch that a control plane of the user's own needs to serve the endpoint.
// It uses the form that every supported contract reads. Without a link, the VIP is on the physical one.
func (e Endpoint) ControlPlanePatch(link string) (string, error) {
	machine := tree{"certSANs": e.SANs}
	if e.VIP.IsValid() {
		device := tree{"vip": tree{"ip": e.VIP.String()}, "dhcp": true, "deviceSelector": tree{"physical": true}}
		if link != "" {
			device = tree{"vip": tree{"ip": e.VIP.String()}, "interface": link}
		}
		machine["network"] = tree{"interfaces": []tree{device}}
	}
	text, err := yaml.Marshal(tree{
		"machine": machine,
		"cluster": tree{
			"controlPlane": tree{"endpoint": e.URL},
			"apiServer":    tree{"certSANs": e.SANs, "extraArgs": issuerArgs()},
		},
	})
	return string(text), err
}
