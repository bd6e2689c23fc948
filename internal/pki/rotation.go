package pki

import (
	"fmt"
	"slices"
	"time"

	talosx509 "github.com/siderolabs/crypto/x509"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
)

// Rotations are what a stack has made of its two authorities. Their JSON is a stored format.
type Rotations struct {
	Talos      Rotation `json:"talos,omitzero"`
	Kubernetes Rotation `json:"kubernetes,omitzero"`
}

// Rotation is the history of one authority. It is zero until the program names a text for it.
type Rotation struct {
	// Text is the last that the program gave.
	Text    string  `json:"text,omitempty"`
	Current KeyPair `json:"current,omitzero"`
	// Replaced keep their keys, with which an interrupted rotation reaches the nodes that it has not finished.
	Replaced []KeyPair `json:"replaced,omitempty"`
}

// Of returns what takes the place of an authority from a bundle. One that was rotated elsewhere stays.
func (r Rotation) Of(given KeyPair) KeyPair {
	if slices.Contains(r.Replaced, given) {
		return r.Current
	}
	return given
}

// Due reports whether a text asks for a rotation.
func (r Rotation) Due(text string) bool { return text != "" && text != r.Text }

// Rotate returns the history with a new authority, if the text asks for one.
func (r Rotation) Rotate(text string, given KeyPair, generate func() (KeyPair, error)) (Rotation, error) {
	if !r.Due(text) {
		return r, nil
	}
	replaced := slices.Clone(r.Replaced)
	for _, old := range []KeyPair{r.Current, r.Of(given)} {
		if old != (KeyPair{}) && !slices.Contains(replaced, old) {
			replaced = append(replaced, old)
		}
	}
	current, err := generate()
	return Rotation{Text: text, Current: current, Replaced: replaced}, err
}

// NewTalosAuthority makes one as talosctl does.
func NewTalosAuthority() (KeyPair, error) {
	return pairOf(secrets.NewTalosCA(time.Now().Add(-backdate)))
}

// NewKubernetesAuthority makes one as talosctl does.
func NewKubernetesAuthority() (KeyPair, error) {
	return pairOf(secrets.NewKubernetesCA(time.Now().Add(-backdate), config.TalosVersionCurrent))
}

func pairOf(authority *talosx509.CertificateAuthority, err error) (KeyPair, error) {
	if err != nil {
		return KeyPair{}, fmt.Errorf("making an authority: %w", err)
	}
	return KeyPair{Certificate: string(authority.CrtPEM), Key: string(authority.KeyPEM)}, nil
}

// Of returns the authorities that are in force for those of a bundle.
func (r Rotations) Of(given Authorities) Authorities {
	return Authorities{Talos: r.Talos.Of(given.Talos), Kubernetes: r.Kubernetes.Of(given.Kubernetes)}
}

// Apply returns a bundle with the authorities that are in force.
func (r Rotations) Apply(bundle *secrets.Bundle) *secrets.Bundle {
	rotated, certs, current := *bundle, *bundle.Certs, r.Of(AuthoritiesOf(bundle))
	certs.OS, certs.K8s, rotated.Certs = current.Talos.Encoded(), current.Kubernetes.Encoded(), &certs
	return &rotated
}

// Since returns the authorities that nodes may still hold, if they last held the given ones and are to hold the wanted.
func (r Rotations) Since(last, wanted Authorities) Replaced {
	since := func(r Rotation, last, wanted KeyPair) []KeyPair {
		if wanted != r.Current || last == wanted {
			return nil
		}
		return r.Replaced[max(0, slices.Index(r.Replaced, last)):]
	}
	return Replaced{Talos: since(r.Talos, last.Talos, wanted.Talos), Kubernetes: since(r.Kubernetes, last.Kubernetes, wanted.Kubernetes)}
}
