package etcd

import (
	"context"
	"errors"
	"log"
	"net/netip"
	"slices"
	"strings"

	"github.com/siderolabs/gen/xslices"
	sideronet "github.com/siderolabs/net"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/etcd"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/netstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/pki"
)

// specOf picks etcd's addresses. If the config's subnets match none, there is no spec and etcd never starts.
func specOf(state host.State) (etcd.SpecSpec, bool) {
	if !state.Settled() {
		return etcd.SpecSpec{}, false
	}
	settings, network := state.Config.Cluster().Etcd(), state.Network
	everywhere := []netip.Addr{netip.IPv4Unspecified()}
	spec := etcd.SpecSpec{
		Name: network.Hostname.Hostname, Image: settings.Image(), ExtraArgs: host.Published[etcd.ArgValues](settings.ExtraArgs()),
		ListenPeerAddresses: everywhere, ListenClientAddresses: everywhere,
	}
	// A filter that does not parse matches nothing.
	if subnets := settings.AdvertisedSubnets(); len(subnets) > 0 {
		spec.AdvertisedAddresses, _ = sideronet.FilterIPs(network.Current, netstack.WithoutVIPs(subnets, state.Config))
	} else {
		routed, _ := sideronet.FilterIPs(network.Routed, netstack.WithoutVIPs([]string{"0.0.0.0/0", "::/0"}, state.Config))
		spec.AdvertisedAddresses = routed[:min(1, len(routed))]
	}
	if subnets := settings.ListenSubnets(); len(subnets) > 0 {
		spec.ListenPeerAddresses, _ = sideronet.FilterIPs(network.Routed, subnets)
		spec.ListenClientAddresses = append([]netip.Addr{netip.MustParseAddr("127.0.0.1")}, spec.ListenPeerAddresses...)
	}
	return spec, len(spec.AdvertisedAddresses) > 0 && len(spec.ListenPeerAddresses) > 0
}

func (s *Service) flags(spec etcd.SpecSpec) (host.Flags, error) {
	ca, server, peer := s.pkiPath("ca.crt"), s.pkiPath("server.pem"), s.pkiPath("peer.pem")
	flags := host.Flags{
		"name":                  spec.Name,
		"data-dir":              s.DataDir(),
		"listen-peer-urls":      strings.Join(urls(spec.ListenPeerAddresses, constants.EtcdPeerPort), ","),
		"listen-client-urls":    strings.Join(urls(spec.ListenClientAddresses, constants.EtcdClientPort), ","),
		"auto-tls":              "false",
		"client-cert-auth":      "true",
		"trusted-ca-file":       ca,
		"cert-file":             server,
		"key-file":              server,
		"peer-auto-tls":         "false",
		"peer-client-cert-auth": "true",
		"peer-trusted-ca-file":  ca,
		"peer-cert-file":        peer,
		"peer-key-file":         peer,
	}
	var rules host.FlagRules
	for name := range flags {
		rules.Denied = append(rules.Denied, name)
	}
	flags["initial-advertise-peer-urls"] = strings.Join(peerURLs(spec), ",")
	flags["advertise-client-urls"] = strings.Join(urls(spec.AdvertisedAddresses, constants.EtcdClientPort), ",")
	flags["experimental-watch-progress-notify-interval"] = "5s"
	// The lab's own settings: a busy host must not look like a dead leader, and the page cache survives a power cut.
	flags["heartbeat-interval"], flags["election-timeout"], flags["unsafe-no-fsync"] = "250", "2500", "true"
	return flags, flags.Merge(host.Configured(spec.ExtraArgs), rules)
}

func urls(addresses []netip.Addr, port uint16) []string {
	return xslices.Map(addresses, func(address netip.Addr) string {
		return "https://" + netip.AddrPortFrom(address, port).String()
	})
}

func peerURLs(spec etcd.SpecSpec) []string {
	return urls(spec.AdvertisedAddresses, constants.EtcdPeerPort)
}

func clusterOfOne(spec etcd.SpecSpec) string {
	return spec.Name + "=" + strings.Join(peerURLs(spec), ","+spec.Name+"=")
}

func (s *Service) pkiPath(name string) string { return s.host.Disk.RunPath("etcd", name) }

// keepCertificates writes etcd's certificates now, and again whenever the node gains a name. etcd reads them at
// every handshake.
func (s *Service) keepCertificates(group *host.Group) error {
	if err := s.writeCertificates(s.host.State().OwnNames()); err != nil {
		return err
	}
	group.Go(func(ctx context.Context) {
		host.Supervise(ctx, s.host,
			func(state host.State) ([]string, bool) { return state.OwnNames(), true },
			func(ctx context.Context, names []string) {
				host.Retry(ctx, log.Default(), "writing etcd's certificates", func() error { return s.writeCertificates(names) })
			})
	})
	return nil
}

func (s *Service) writeCertificates(names []string) error {
	ca := s.host.State().Config.Cluster().Etcd().CA()
	write := func(file string, sans []string) error {
		pair, err := pki.Leaf{CommonName: names[0], SANs: sans, Usage: pki.Peer, Lifetime: 10 * pki.Year}.Issue(ca)
		if err != nil {
			return err
		}
		return host.WriteFile(s.pkiPath(file), pair.PEM())
	}
	return errors.Join(
		host.WriteFile(s.pkiPath("ca.crt"), pki.Bundle(ca, nil)),
		write("peer.pem", names),
		write("server.pem", slices.Concat(names, []string{"localhost", "127.0.0.1", "::1"})),
	)
}
