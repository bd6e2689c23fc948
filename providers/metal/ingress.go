package metal

import (
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// Perimeter has no firewall to open and no address to give.
type Perimeter struct{}

// CheckIngress implements providers.Perimeter.
func (Perimeter) CheckIngress(in *providers.Inputs, ingress *plan.ControlPlaneIngress) {
	if ingress.Mode != plan.IngressVIP {
		return
	}
	ingress.CheckOwnVIP(&in.List)
	if ingress.Public {
		in.Addf("public", "metal has no floating IPs; remove it and floatingIp, and list an address that you forward under extraSans")
	}
}

// OpenIngress implements providers.Perimeter.
func (Perimeter) OpenIngress(providers.Scope, *plan.ControlPlaneIngress) (providers.Passage, error) {
	return providers.Passage{}, nil
}
