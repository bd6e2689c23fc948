package plan

import "time"

// Kind is a way to make the APIs highly available. Code asks what a kind does, and never for its name.
type Kind struct {
	// Name is what a program writes, and all that is stored.
	Name string
	// Balanced means that a load balancer serves both APIs.
	Balanced bool
	// Shared means that the control planes hold the address themselves, one at a time.
	Shared bool
	// Named means that the user's DNS name is the endpoint, and nothing is built.
	Named bool
	// TakesVIP means that a program may choose the internal address.
	TakesVIP bool
	// Lends means that a control plane can borrow the public address until the cluster is bootstrapped.
	Lends bool
}

// The kinds that need nothing of a platform. Every other kind is a platform's load balancer.
var (
	VIP = Kind{Name: "vip", Shared: true, TakesVIP: true}
	DNS = Kind{Name: "dns", Named: true}
)

// How every load balancer checks its members. These are the quickest checks that AWS allows. They are TCP checks, since
// Kubernetes answers an anonymous one with 401, and Talos demands a client certificate.
const (
	CheckIntervalSeconds = 5
	CheckTimeoutSeconds  = 3
	// CheckThreshold is how many checks in a row drop a member, or take it back.
	CheckThreshold = 2
	// DropTime is how long a balancer takes to drop a member whose port has closed, with a margin.
	DropTime = (CheckIntervalSeconds*CheckThreshold + 2) * time.Second
)

func (k Kind) String() string { return k.Name }

// MarshalText implements encoding.TextMarshaler.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.Name), nil }

// UnmarshalText implements encoding.TextUnmarshaler. It restores what matters once the endpoint has been built.
func (k *Kind) UnmarshalText(name []byte) error {
	*k = Kind{Name: string(name), Balanced: len(name) > 0}
	for _, own := range []Kind{VIP, DNS} {
		if own.Name == k.Name {
			*k = own
		}
	}
	return nil
}
