package octavia_test

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
)

// patience bounds a wait for the cloud or a cluster. A real cloud takes minutes to boot a server.
const patience = 10 * time.Minute

// cloud is the OpenStack under test.
type cloud struct {
	*api.Client

	// fabric is nil on a real cloud.
	fabric *openstack.Cloud
	env    []string
	// operator is the range that this process calls from.
	operator                string
	externalNetwork, flavor string
}

func connect(t *testing.T) *cloud {
	c := &cloud{externalNetwork: "public", flavor: "m1.medium"}
	if !realCloud {
		c.fabric = openstack.Start(t, lab.New(t))
		c.Client, c.env, c.operator = c.fabric.API, c.fabric.Env(), openstack.OperatorAddress.String()
		return c
	}
	c.operator = os.Getenv("HATALOS_OPERATOR_CIDR")
	require.NotEmpty(t, c.operator, "set HATALOS_OPERATOR_CIDR to the address from which the cloud sees this machine")
	c.externalNetwork = cmp.Or(os.Getenv("HATALOS_EXTERNAL_NETWORK"), c.externalNetwork)
	c.flavor = cmp.Or(os.Getenv("HATALOS_FLAVOR"), c.flavor)
	c.env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return !strings.HasPrefix(entry, "OS_") })
	var err error
	c.Client, err = api.Login(t.Context())
	require.NoError(t, err)
	return c
}

// needsFabric skips what takes the lab's view from inside the cloud.
func (c *cloud) needsFabric(t *testing.T, what string) {
	if c.fabric == nil {
		t.Skipf("only the lab has %s", what)
	}
}

// operatorRange is the operator as a CIDR.
func (c *cloud) operatorRange() netip.Prefix {
	var parsed api.Range
	_ = parsed.UnmarshalText([]byte(c.operator)) // The cloud refuses the zero range.
	return parsed.Prefix
}

// all lists a collection. It works in cleanups too, when the test's context has ended.
func all[T any](t *testing.T, list func(context.Context) ([]T, error)) []T {
	t.Helper()
	items, err := list(context.Background())
	require.NoError(t, err)
	return items
}

// one reads an object, or a list that belongs to one.
func one[T any](t *testing.T, get func(context.Context, string) (T, error), id string) T {
	t.Helper()
	object, err := get(t.Context(), id)
	require.NoError(t, err)
	return object
}

func describe[T interface{ Key() string }](items []T) []string {
	var descriptions []string
	for _, item := range items {
		descriptions = append(descriptions, fmt.Sprintf("%T %s", item, item.Key()))
	}
	return descriptions
}

// contents lists all that the project can see, but for the default security group, which Neutron makes on first use.
func (c *cloud) contents(t *testing.T) []string {
	groups := slices.DeleteFunc(all(t, c.SecurityGroups), func(g api.SecurityGroup) bool { return g.Name == "default" })
	return slices.Concat(
		describe(all(t, c.Servers)), describe(all(t, c.ServerGroups)), describe(all(t, c.Images)),
		describe(all(t, c.Networks)), describe(all(t, c.Subnets)), describe(all(t, c.Routers)), describe(all(t, c.Ports)),
		describe(groups), describe(all(t, c.FloatingIPs)), describe(all(t, c.LoadBalancers)), describe(all(t, c.Volumes)),
	)
}

func (c *cloud) requireContents(t *testing.T, want []string) {
	require.ElementsMatch(t, want, c.contents(t), "the project is not as it was before the tests")
}

// power stops or starts a server through Nova, and waits until Nova and the wire agree.
func (c *cloud) power(t *testing.T, serverID string, on bool) {
	t.Helper()
	action, status := "os-stop", "SHUTOFF"
	if on {
		action, status = "os-start", "ACTIVE"
	}
	require.NoError(t, c.Nova.Post(t.Context(), "servers/"+serverID+"/action", api.Fields{action: nil}, nil))
	lab.Eventually(t, patience, "the server to be "+status, func() error {
		if now := one(t, c.Server, serverID).Status; now != status {
			return fmt.Errorf("it is %s", now)
		}
		if c.fabric != nil && c.fabric.Machine(serverID).Running() != on {
			return fmt.Errorf("its machine is not yet %s", status)
		}
		return nil
	})
}

// remove deletes a resource, and waits until it is gone.
func remove(t *testing.T, service api.Service, path string) {
	t.Helper()
	lab.Eventually(t, patience, "the deletion of "+path, func() error {
		gone, err := service.Delete(context.Background(), path)
		if err == nil && !gone {
			return fmt.Errorf("%s is still there", path)
		}
		return err
	})
}
