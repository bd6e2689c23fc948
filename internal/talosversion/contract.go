package talosversion

import (
	"fmt"

	"github.com/blang/semver"
)

// NewestContract is the newest config format that the package renders. Later releases accept it, and that of 1.13
// differs only in an empty section.
const NewestContract Contract = 12

// LastSingleDocument is the last contract with the host name and the links in the main document.
const LastSingleDocument Contract = 11

// Contract is the minor version of Talos 1.x whose config format a cluster uses. It is fixed at
// creation: a newer format would reboot every node, and can rename the key that encrypts Secrets.
type Contract uint64

// ContractFor returns the contract of a cluster created on a Talos version.
func ContractFor(talos semver.Version) Contract {
	return min(Contract(talos.Minor), NewestContract)
}

func (c Contract) String() string { return fmt.Sprintf("v1.%d", uint64(c)) }

// MarshalText implements encoding.TextMarshaler.
func (c Contract) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Contract) UnmarshalText(text []byte) error {
	if _, err := fmt.Sscanf(string(text), "v1.%d", (*uint64)(c)); err != nil {
		return fmt.Errorf("reading the contract %q: %w", text, err)
	}
	return nil
}
