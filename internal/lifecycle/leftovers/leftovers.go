// Package leftovers finds the load balancers that a cloud controller made for Services. They are in no stack, and
// keep the cluster's network from being deleted.
package leftovers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
)

// askTimeout is how long each source may hold up the destroy of a dead cluster.
const askTimeout = 10 * time.Second

// cleanupFinalizer stays on a Service for as long as a cloud controller has a load balancer for it.
const cleanupFinalizer = "service.kubernetes.io/load-balancer-cleanup"

// Request says where to look. Its JSON names are a stored format.
type Request struct {
	// Access is the operator's way in.
	Access desired.Access `json:"access"`
	// OwnsNetwork says that the network is about to be deleted. Otherwise the load balancers block nothing.
	OwnsNetwork bool `json:"ownsNetwork"`
	// CloudQuery is set where the cloud can be asked as well. Only its platform reads it.
	CloudQuery json.RawMessage `json:"octavia,omitempty"`
}

// Finder answers a query of its platform's with the load balancers that it finds, and says how to delete them.
type Finder func(ctx context.Context, query json.RawMessage) (found []string, fix string, err error)

// Check returns an error that names every such load balancer. If nothing answers, or they block nothing, it only warns.
func Check(ctx context.Context, request Request, askCloud Finder, warn func(string)) error {
	// The cloud also knows those whose Service or cluster is gone.
	if request.CloudQuery != nil {
		limited, cancel := context.WithTimeout(ctx, askTimeout)
		defer cancel()
		found, fix, err := askCloud(limited, request.CloudQuery)
		if err == nil {
			return request.refusal(found, warn, fix)
		}
		warn(fmt.Sprintf("the cloud did not list its load balancers, so one whose Service is gone may block the deletion of the network: %v", err))
	}

	limited, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	found, err := request.services(limited)
	if err != nil {
		warn("the cluster did not say whether Services have load balancers. If its network cannot be deleted, " +
			"delete the load balancers that are left in it, and destroy again")
	}
	return request.refusal(found, warn, "delete the Services while the cloud controller still runs")
}

func (r Request) refusal(found []string, warn func(string), fix string) error {
	if len(found) == 0 {
		return nil
	}
	slices.Sort(found)
	if !r.OwnsNetwork {
		warn("the cloud controller made load balancers that will outlive the cluster; delete them by hand:\n  - " + strings.Join(found, "\n  - "))
		return nil
	}
	return errors.New("the cloud controller made load balancers that would block the deletion of the network, so the cluster was left running:\n  - " +
		strings.Join(found, "\n  - ") + "\nTo go on, " + fix + ", and destroy again")
}

func (r Request) services(ctx context.Context) ([]string, error) {
	client, err := r.Access.Kubernetes()
	if err != nil {
		return nil, err
	}
	list, err := client.Core.Services(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var found []string
	for _, service := range list.Items {
		if m := service.ObjectMeta; slices.Contains(m.Finalizers, cleanupFinalizer) {
			text := fmt.Sprintf("that of the Service %s/%s", m.Namespace, m.Name)
			for _, front := range service.Status.LoadBalancer.Ingress {
				text += ", at " + front.IP + front.Hostname
			}
			found = append(found, text)
		}
	}
	return found, nil
}
