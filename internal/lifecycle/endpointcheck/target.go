package endpointcheck

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// api is one of the two APIs, and an administrator's means to call it.
type api struct {
	name string
	// port is the one on the nodes.
	port int
	// sanList is the config field that puts a name into this API's certificate.
	sanList string
	roots   *x509.CertPool
	client  tls.Certificate
	call    caller
	other   *api
}

func newAPIs(authorities pki.Authorities) (kubernetes, talos *api, err error) {
	kubernetes = &api{name: "Kubernetes", port: plan.KubernetesPort, sanList: "cluster.apiServer.certSANs", call: callKubernetes}
	talos = &api{name: "Talos", port: plan.TalosPort, sanList: "machine.certSANs", call: callTalos}
	kubernetes.other, talos.other = talos, kubernetes
	if err := kubernetes.trust(authorities.Kubernetes, authorities.KubernetesAdmin); err != nil {
		return nil, nil, fmt.Errorf("the Kubernetes CA: %w", err)
	}
	if err := talos.trust(authorities.Talos, authorities.TalosAdmin); err != nil {
		return nil, nil, fmt.Errorf("the Talos CA: %w", err)
	}
	return kubernetes, talos, nil
}

func (a *api) trust(authority pki.KeyPair, issue func(time.Time) (pki.KeyPair, error)) (err error) {
	if a.roots, err = authority.Pool(); err != nil {
		return err
	}
	admin, err := issue(time.Now().Add(24 * time.Hour))
	if err != nil {
		return err
	}
	a.client, err = admin.TLS()
	return err
}

// target is one API at one host.
type target struct {
	api        *api
	host, port string
	// alias is a name that cannot be dialled yet, and must be in the certificate too.
	alias string
	// pending says that the host is such a name.
	pending bool
	// spare says that the host is one control plane's, and that a client has others to turn to.
	spare bool
}

func (t target) String() string { return net.JoinHostPort(t.host, t.port) }

func targetsOf(request Request) ([]target, error) {
	kubernetes, talos, err := newAPIs(request.Access.Authorities)
	if err != nil {
		return nil, err
	}
	var targets []target
	add := func(t target) {
		if !slices.Contains(targets, t) {
			targets = append(targets, t)
		}
	}
	for _, text := range request.KubernetesURLs {
		parsed, err := url.Parse(text)
		if err != nil || parsed.Scheme != "https" || parsed.Hostname() == "" {
			return nil, fmt.Errorf("kubernetesUrls: %q is not an https URL", text)
		}
		add(target{api: kubernetes, host: parsed.Hostname(), port: cmp.Or(parsed.Port(), "443"), spare: slices.Contains(request.Access.SpareURLs, text)})
	}
	for _, text := range request.TalosHosts {
		host, port, err := net.SplitHostPort(text)
		if err != nil {
			host, port = strings.Trim(text, "[]"), strconv.Itoa(plan.TalosPort)
		}
		add(target{api: talos, host: host, port: port, spare: isSpare(request.Access, text)})
	}
	markPending(targets, request.PendingName)
	return targets, nil
}

func isSpare(access desired.Access, host string) bool {
	return len(access.TalosHosts) > 1 && slices.Contains(access.TalosHosts, host)
}

// markPending excuses the name for each API that has another address at which to look for it.
func markPending(targets []target, name string) {
	for i, named := range targets {
		if !strings.EqualFold(named.host, name) {
			continue
		}
		for j, other := range targets {
			if other.api == named.api && !strings.EqualFold(other.host, name) {
				targets[i].pending, targets[j].alias = true, name
			}
		}
	}
}
