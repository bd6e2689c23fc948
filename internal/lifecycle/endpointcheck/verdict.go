package endpointcheck

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/constants"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
)

// cause is why a connection failed. A lower one says more, and is reported first.
type cause int

const (
	mixedPool cause = iota
	maintenanceMode
	foreignCA
	missingSAN
	invalidCertificate
	notTLS
	callFailed
	noConnection
	works
)

// fault is what is wrong with a target.
type fault struct {
	*diagnose.Finding
	target target
	cause  cause
	// partial says that some of the host's addresses work in full and the others take no connection.
	// Clients then move on to one that works.
	partial bool
}

func (a *api) issued(chain []*x509.Certificate) bool {
	intermediates := x509.NewCertPool()
	for _, certificate := range chain[1:] {
		intermediates.AddCert(certificate)
	}
	_, err := chain[0].Verify(x509.VerifyOptions{Roots: a.roots, Intermediates: intermediates, CurrentTime: chain[0].NotAfter})
	_, unknown := errors.AsType[x509.UnknownAuthorityError](err)
	return !unknown
}

// causeOf looks at the chain itself, since Go reports a wrong name before a wrong authority.
func causeOf(t target, o outcome) cause {
	_, wrongName := errors.AsType[x509.HostnameError](o.err)
	_, plain := errors.AsType[tls.RecordHeaderError](o.err)
	switch {
	case o.err == nil:
		return works
	case len(o.chain) == 0 && plain:
		return notTLS
	case len(o.chain) == 0, o.verified && diagnose.SymptomOf(o.err) != "":
		return noConnection
	case o.verified:
		return callFailed
	case t.api.issued(o.chain) && wrongName:
		return missingSAN
	case t.api.issued(o.chain):
		return invalidCertificate
	case t.api.other.issued(o.chain):
		return mixedPool
	case o.chain[0].Subject.CommonName == constants.MaintenanceServiceCommonName:
		return maintenanceMode
	}
	return foreignCA
}

// judge returns nil if every connection worked.
func (c checker) judge(access desired.Access, t target, outcomes []outcome) *fault {
	worst := slices.MinFunc(outcomes, func(a, b outcome) int { return int(causeOf(t, a) - causeOf(t, b)) })
	f := &fault{Finding: &diagnose.Finding{Stage: diagnose.Endpoint}, target: t, cause: causeOf(t, worst)}
	if f.cause == works {
		return nil
	}
	alike := 0
	for _, o := range outcomes {
		if causeOf(t, o) == f.cause {
			alike++
		}
	}
	f.Evidence = []string{worst.err.Error()}
	if worst.address.IsValid() {
		f.Evidence[0] = fmt.Sprintf("%d of %d connections, such as to %s: %v", alike, len(outcomes), worst.address, worst.err)
	}
	f.partial = f.cause == noConnection && onlyDeadAddressesFail(outcomes)
	if f.cause < invalidCertificate {
		f.Patience = c.patience
	}
	f.explain(access, worst, alike < len(outcomes))
	return f
}

func onlyDeadAddressesFail(outcomes []outcome) bool {
	working := map[netip.Addr]bool{}
	for _, o := range outcomes {
		working[o.address] = working[o.address] || o.err == nil
	}
	for _, o := range outcomes {
		if o.err != nil && (working[o.address] || diagnose.SymptomOf(o.err) == diagnose.Closed) {
			return false
		}
	}
	return slices.ContainsFunc(outcomes, func(o outcome) bool { return o.err == nil })
}

func (f *fault) explain(access desired.Access, o outcome, sometimes bool) {
	t, own, other := f.target, f.target.api, f.target.api.other
	switch f.cause {
	case mixedPool:
		f.Summary = fmt.Sprintf("%s should lead to the %s API, but reaches the %s API: ports 6443 and 50000 are mixed in one pool",
			t, own.name, other.name)
		f.Evidence = append(f.Evidence, fmt.Sprintf("the certificate is from this cluster's %s CA, which clients call an unknown authority", other.name))
		f.Fix = fmt.Sprintf("give each API a listener and a pool of its own. This one's members must all be on port %d; remove those on %d.",
			own.port, other.port)
	case maintenanceMode:
		f.Summary = fmt.Sprintf("%s reaches a machine in maintenance mode", t)
		f.Fix = "that machine has no config. Take it out of the pool or the DNS record, or add it to the cluster."
	case foreignCA:
		f.Summary = fmt.Sprintf("%s answers with a certificate from a foreign CA, not this cluster's %s CA", t, own.name)
		f.Evidence = append(f.Evidence, fmt.Sprintf("it is issued by %q for %s", o.chain[0].Issuer, namesIn(o.chain[0])))
		f.Fix = "the address leads to another cluster, or to a proxy that ends TLS. Correct the DNS record or the pool's members; " +
			"a load balancer must pass TCP through."
	case missingSAN:
		wrong, _ := errors.AsType[x509.HostnameError](o.err)
		f.Summary = fmt.Sprintf("the %s API's certificate at %s lacks the SAN %s: it is missing from %s", own.name, t, wrong.Host, own.sanList)
		f.Evidence = append(f.Evidence, "the certificate is for "+namesIn(o.chain[0]))
		f.Fix = fmt.Sprintf("add %s to endpoint.extraSans, which fills both lists of SANs, and remove any config patch that deletes it "+
			"from %s. Talos reissues the certificate without a reboot.", wrong.Host, own.sanList)
	case invalidCertificate:
		f.Summary = fmt.Sprintf("the %s API's certificate at %s is not valid now", own.name, t)
		f.Evidence = append(f.Evidence, fmt.Sprintf("it is valid from %s to %s",
			o.chain[0].NotBefore.UTC().Format(time.RFC3339), o.chain[0].NotAfter.UTC().Format(time.RFC3339)))
		f.Fix = "compare this machine's clock with the nodes' (`talosctl time`), and correct the one that is wrong."
	case notTLS:
		f.Summary = fmt.Sprintf("%s does not speak TLS, so it is not the %s API", t, own.name)
		f.Fix = fmt.Sprintf("check the address and the port. A load balancer's listener must be plain TCP to port %d, without the PROXY protocol.", own.port)
	case callFailed:
		f.Summary = fmt.Sprintf("%s has the right certificate, but does not serve the %s API to an administrator", t, own.name)
		f.Fix = fmt.Sprintf("check that every member is a control plane on port %d, this machine's clock, and any config patch "+
			"that changes authentication.", own.port)
	default:
		f.explainConnection(access, o, sometimes)
	}
}

func (f *fault) explainConnection(access desired.Access, o outcome, sometimes bool) {
	symptom := diagnose.SymptomOf(o.err)
	what := string(symptom)
	if symptom == "" {
		what = "cannot be connected to"
	}
	if sometimes {
		// Some connections get through, so the allow-list admits this machine.
		access.Filtered = false
		what = "sometimes " + what
	}
	f.Summary = fmt.Sprintf("the %s API at %s %s", f.target.api.name, f.target, what)
	f.Fix = diagnose.EndpointFix(access, symptom, f.target.api.port)
}

func namesIn(certificate *x509.Certificate) string {
	names := slices.Clone(certificate.DNSNames)
	for _, address := range certificate.IPAddresses {
		names = append(names, address.String())
	}
	if len(names) == 0 {
		return "no name"
	}
	return strings.Join(names, ", ")
}
