package octavia

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/apiversions"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/loadbalancers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"
)

// buildTimeout is that of Pulumi's provider for a load balancer, and as much again for its parts.
const buildTimeout = 20 * time.Minute

// Built is what a build has left for the stack to import.
type Built struct {
	PortID string `json:"portId,omitempty"`
	// Mark is the port's. It is empty if there was nothing to make.
	Mark    string  `json:"mark,omitempty"`
	Imports Imports `json:"imports,omitempty"`
	// OneAmphora says that a new load balancer was seen to have no standby.
	OneAmphora bool `json:"-"`
}

// build is one attempt to make what a load balancer lacks.
type build struct {
	cloud
	layout Layout
	id     string
	Built
}

// Build makes what is missing of a load balancer, and returns it with all that an interrupted build has left. If mayCreate
// is false or Octavia refuses it, a missing load balancer is left to Pulumi's provider.
func (s Session) Build(ctx context.Context, layout Layout, mayCreate bool) (Built, error) {
	ctx, cancel := context.WithTimeout(ctx, buildTimeout)
	defer cancel()
	c, err := s.open()
	if err != nil {
		return Built{}, err
	}
	b := &build{cloud: c, layout: layout, Built: Built{PortID: layout.PortID, Imports: Imports{}}}
	if err := b.find(ctx); err != nil {
		return Built{}, err
	}
	if b.id == "" && (mayCreate || b.isWhole()) {
		err = b.create(ctx)
	}
	if err == nil && b.id != "" {
		err = b.complete(ctx)
	}
	if err != nil || b.Mark == "" {
		return Built{}, err
	}
	return b.Built, nil
}

// find knows a load balancer by its port. One that makes its own is ours only until it has a listener.
func (b *build) find(ctx context.Context) error {
	found, err := list(ctx, b.octavia, b.layout.query())
	if err != nil {
		return err
	}
	if len(found) > 0 {
		b.id = found[0].ID
	}
	switch {
	case b.PortID != "":
		b.Mark, err = b.markOf(ctx, b.PortID)
	case len(found) > 0 && len(found[0].Listeners) == 0:
		b.PortID = found[0].VipPortID
		err = b.mark(ctx, wholeMarkPrefix)
	}
	return err
}

func (b *build) mark(ctx context.Context, prefix string) (err error) {
	if b.Mark, err = b.markOf(ctx, b.PortID); err != nil || b.Mark != "" {
		return err
	}
	b.Mark = prefix + rand.Text()
	return b.setMark(ctx, b.PortID, b.Mark)
}

// isWhole reports whether the load balancer itself is still to be imported.
func (b *build) isWhole() bool { return strings.HasPrefix(b.Mark, wholeMarkPrefix) }

func (b *build) create(ctx context.Context) error {
	if b.PortID != "" {
		if err := b.mark(ctx, wholeMarkPrefix); err != nil {
			return err
		}
	}
	made, err := b.post(ctx)
	if isRefusal(err) {
		if b.Mark = ""; b.PortID == "" {
			return nil
		}
		return b.setMark(ctx, b.PortID, "")
	} else if err != nil {
		return err
	}
	b.id, b.PortID = made.ID, made.VipPortID
	if err := b.mark(ctx, wholeMarkPrefix); err != nil {
		return err
	}
	status, err := b.settle(ctx, b.id)
	b.OneAmphora = status == active && b.countAmphorae(ctx, made) == 1
	return err
}

// post asks for the load balancer with its parts, or else bare. Some drivers and releases refuse the parts.
func (b *build) post(ctx context.Context) (*loadbalancers.LoadBalancer, error) {
	options := b.layout.whole(b.Mark)
	if len(options.Listeners) > 0 && b.buildsWhole(ctx) {
		if made, err := loadbalancers.Create(ctx, b.octavia, options).Extract(); !isRefusal(err) {
			return made, err
		}
	}
	options.Listeners = nil
	return loadbalancers.Create(ctx, b.octavia, options).Extract()
}

// buildsWhole reports whether Octavia is of 2023.2 or later. Some earlier ones accept a load balancer with parts, and then
// leave it pending for good, where only an administrator can delete it.
func (c cloud) buildsWhole(ctx context.Context) bool {
	pages, err := apiversions.List(c.octavia).AllPages(ctx)
	if err != nil {
		return false
	}
	versions, _ := apiversions.ExtractAPIVersions(pages) // An answer that cannot be read lists none.
	return slices.ContainsFunc(versions, func(version apiversions.APIVersion) bool { return version.ID == "v2.27" })
}

// isRefusal reports whether a call has certainly made nothing.
func isRefusal(err error) bool {
	refusal, answered := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err)
	return answered && (refusal.Actual/100 == 4 || refusal.Actual == http.StatusNotImplemented)
}

// countAmphorae counts the ports that may use the VIP. Only the network's owner sees those.
func (c cloud) countAmphorae(ctx context.Context, balancer *loadbalancers.LoadBalancer) (count int) {
	pages, err := ports.List(c.neutron, ports.ListOpts{NetworkID: balancer.VipNetworkID}).AllPages(ctx)
	if err != nil {
		return 0
	}
	all, _ := ports.ExtractPorts(pages) // The count is only for a warning.
	for _, port := range all {
		if slices.ContainsFunc(port.AllowedAddressPairs, func(pair ports.AddressPair) bool { return pair.IPAddress == balancer.VipAddress }) {
			count++
		}
	}
	return count
}

// complete leaves a failed load balancer of the stack's to the provider, and deletes one that was never imported.
func (b *build) complete(ctx context.Context) error {
	status, err := b.settle(ctx, b.id)
	switch {
	case err != nil || status != active && !b.isWhole():
		return err
	case status != active:
		return errors.Join(fmt.Errorf("the load balancer %s ended in the state %s, and was deleted. Octavia's log has the cause, such as "+
			"no room for an amphora; run `pulumi up` again once that is mended", b.id, status), b.remove(ctx, b.id))
	}
	if b.isWhole() {
		b.Imports[Balancer.Key()] = b.id
	}
	for _, api := range b.layout.APIs {
		if err := b.completeAPI(ctx, api); err != nil {
			return fmt.Errorf("%s: %w", api.Name, err)
		}
	}
	return nil
}
