package octavia

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/loadbalancers"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
)

// Provisioning statuses.
const active, deleted = "ACTIVE", "DELETED"

// settle waits until Octavia is done with a load balancer, and returns its status.
func (c cloud) settle(ctx context.Context, id string) (string, error) {
	for {
		balancer, err := loadbalancers.Get(ctx, c.octavia, id).Extract()
		switch {
		case gophercloud.ResponseCodeIs(err, http.StatusNotFound):
			return deleted, nil
		case err == nil && !strings.HasPrefix(balancer.ProvisioningStatus, "PENDING_"):
			return balancer.ProvisioningStatus, nil
		case gophercloud.ResponseCodeIs(err, http.StatusUnauthorized):
			return "", err
		}
		if waitErr := poll.Pause(ctx, time.Second); waitErr != nil {
			return "", fmt.Errorf("waiting for Octavia to finish with the load balancer %s: %w", id, cmp.Or(err, waitErr))
		}
	}
}

// remove deletes a load balancer with its parts.
func (c cloud) remove(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, buildTimeout)
	defer cancel()
	if status, err := c.settle(ctx, id); err != nil || status == deleted {
		return err
	}
	if err := loadbalancers.Delete(ctx, c.octavia, id, loadbalancers.DeleteOpts{Cascade: true}).ExtractErr(); err != nil {
		return err
	}
	status, err := c.settle(ctx, id)
	if err == nil && status != deleted {
		err = fmt.Errorf("the load balancer %s is %s and not deleted; run `openstack loadbalancer delete --cascade %[1]s`", id, status)
	}
	return err
}
