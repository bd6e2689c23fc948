package aws_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/components"
)

func (a *account) tryIngress(mode components.IngressMode) error {
	return a.run(func(ctx *pulumi.Context) error {
		cluster, err := components.NewHATalosCluster(ctx, "prod", clusterArgs())
		if err != nil {
			return err
		}
		_, err = components.NewControlPlaneIngress(ctx, "admin", &components.ControlPlaneIngressArgs{
			Cluster: cluster.Handle, Mode: mode, DNSName: pulumi.String("admin.example.com"), AllowedCIDRs: list("192.0.2.0/24"),
		})
		return err
	})
}

func TestTheIngressOpensTheControlPlanesToItsOwnAllowList(t *testing.T) {
	a := newAccount(t)
	require.NoError(t, a.tryIngress(components.IngressModeExternal))
	assert.Equal(t, []string{"Ipv4 192.0.2.0/24"}, a.admitted("controlplane", 443))
	assert.Empty(t, a.admitted("worker", 443))
	assert.Contains(t, a.Inputs("SecurityGroupIngressRule admin.https-from-worker")["referencedSecurityGroupId"], "prod.worker@")
}

func TestAnIngressVIPIsRefused(t *testing.T) {
	assert.ErrorContains(t, newAccount(t).tryIngress(components.IngressModeVIP),
		"mode: a VPC has no layer 2 in which a VIP could move; use mode nodeAddresses, or mode external")
}
