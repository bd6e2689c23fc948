package endpoints

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/siderolabs/talos/pkg/machinery/resources/cluster"

	"github.com/hatalos/pulumi-hatalos/tests/lab/discovery"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
)

// absentServicePause is how often a node looks for the service in a lab that has none.
const absentServicePause = time.Minute

// registration is everything that, by changing, makes the node announce itself anew.
type registration struct {
	Service, ClusterID string
	Self               cluster.MemberSpec
}

// Discover keeps the state's Members true to the discovery service, if the config enables it. What it has learned
// stays while the service is out of reach.
func Discover(ctx context.Context, h *host.Host, nodeID string) {
	want := func(s host.State) (registration, bool) { return registrationOf(s, h.Image.Version, nodeID), true }
	host.Supervise(ctx, h, want, func(ctx context.Context, r registration) {
		if r.Service == "" {
			publishMembers(h, nil)
			return
		}
		news := discovery.Announcement{ClusterID: r.ClusterID, NodeID: nodeID}
		exchange := func() (err error) {
			if news.Record, err = json.Marshal(r.Self); err != nil {
				return err
			}
			roster, err := discovery.Exchange(ctx, r.Service, news)
			if lookup, failed := errors.AsType[*net.DNSError](err); failed && lookup.IsNotFound {
				publishMembers(h, []cluster.MemberSpec{r.Self})
				host.Sleep(ctx, absentServicePause)
				return nil
			}
			if err != nil {
				return err
			}
			members := make([]cluster.MemberSpec, len(roster.Records))
			for i, id := range slices.Sorted(maps.Keys(roster.Records)) {
				if err := json.Unmarshal(roster.Records[id], &members[i]); err != nil {
					return err
				}
			}
			news.Seen = roster.Version
			publishMembers(h, members)
			return nil
		}
		for ctx.Err() == nil {
			host.Retry(ctx, log.Default(), "discovery service", exchange)
		}
	})
}

// registrationOf is zero while there is nothing to announce, or nowhere.
func registrationOf(s host.State, version, nodeID string) registration {
	settings := s.Config.Cluster().Discovery()
	if !s.Settled() || !settings.Enabled() || !settings.Registries().Service().Enabled() {
		return registration{}
	}
	service, err := url.Parse(settings.Registries().Service().Endpoint())
	if err != nil {
		return registration{}
	}
	self := cluster.MemberSpec{
		NodeID: nodeID, Addresses: s.Network.Routed, Hostname: s.Network.Hostname.FQDN(),
		MachineType: s.Config.Machine().Type(), OperatingSystem: "Talos (" + version + ")",
	}
	if s.IsControlPlane() {
		self.ControlPlane = &cluster.ControlPlane{APIServerPort: s.Config.Cluster().LocalAPIServerPort()}
	}
	return registration{
		Service: net.JoinHostPort(service.Hostname(), cmp.Or(service.Port(), "443")), ClusterID: s.Config.Cluster().ID(), Self: self,
	}
}

func publishMembers(h *host.Host, members []cluster.MemberSpec) {
	var resources []resource.Resource
	for _, member := range members {
		name, _, _ := strings.Cut(member.Hostname, ".")
		resources = append(resources, host.Filled(cluster.NewMember(cluster.NamespaceName, name), member))
	}
	h.Resources.Replace(cluster.NewMember(cluster.NamespaceName, ""), resources)
	h.Update(func(s *host.State) { s.Members = members })
}
