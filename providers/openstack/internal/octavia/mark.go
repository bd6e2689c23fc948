package octavia

import (
	"context"
	"net/http"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/direct"
)

// The VIP's port carries a mark from before the first part is made until the stack has imported the last. Each member
// that is made meanwhile carries it too, as a tag. Importing a member that the stack has would delete it, so only those
// with the port's mark are offered.
const (
	markPrefix = "hatalos-import-"
	// wholeMarkPrefix says that the load balancer itself is among what is to be imported.
	wholeMarkPrefix = markPrefix + "whole-"
)

// IsMark reports whether a port's description says that parts are still to be imported.
func IsMark(description string) bool { return strings.HasPrefix(description, markPrefix) }

// markOf returns a port's mark, which may be empty.
func (c cloud) markOf(ctx context.Context, portID string) (string, error) {
	port, err := ports.Get(ctx, c.neutron, portID).Extract()
	if err != nil || !IsMark(port.Description) {
		return "", err
	}
	return port.Description, nil
}

func (c cloud) setMark(ctx context.Context, portID, mark string) error {
	return ports.Update(ctx, c.neutron, portID, ports.UpdateOpts{Description: &mark}).Err
}

// Unmark says that the stack has every part of the load balancer on a port.
func (s Session) Unmark(ctx context.Context, portID string) error {
	c, err := s.open()
	if err != nil {
		return err
	}
	return c.setMark(ctx, portID, "")
}

// Discard deletes a load balancer that was built and that no stack has imported. The token may have expired.
func (s Session) Discard(ctx context.Context, layout Layout) error {
	if id, c := s.unimported(ctx, layout); id != "" {
		return c.remove(ctx, id)
	}
	return nil
}

// unimported returns no id if the cloud does not say. Nearly every load balancer was imported and is gone by now, so a
// destroy must not depend on this look.
func (s Session) unimported(ctx context.Context, layout Layout) (string, cloud) {
	ctx, cancel := context.WithTimeout(ctx, 4*direct.AskTimeout)
	defer cancel()
	c, err := s.open()
	if err != nil || s.Token == "" {
		return "", c
	}
	found, err := list(ctx, c.octavia, layout.query())
	if gophercloud.ResponseCodeIs(err, http.StatusUnauthorized) && c.Renew(ctx) == nil {
		found, err = list(ctx, c.octavia, layout.query())
	}
	if err != nil || len(found) == 0 {
		return "", c
	}
	if mark, _ := c.markOf(ctx, found[0].VipPortID); !strings.HasPrefix(mark, wholeMarkPrefix) {
		return "", c
	}
	return found[0].ID, c
}
