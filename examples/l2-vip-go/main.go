// This program builds a dual-stack cluster of three control planes and a worker on bare metal, behind Talos's own layer 2 VIP.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/components"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		cluster, err := components.NewHATalosCluster(ctx, "cluster", &components.HATalosClusterArgs{
			TalosVersion:      "v1.12.6",
			KubernetesVersion: "1.34.3",
			Metal:             &components.MetalArgs{},
			Network:           &components.NetworkArgs{NodeCIDRs: pulumi.ToStringArray([]string{"192.168.20.0/24", "fd00:20::/64"})},
			Endpoint:          &components.EndpointArgs{VIP: pulumi.String("fd00:20::a")},
			ControlPlanes: []components.PoolArgs{{
				Name: "cp",
				Machines: []components.MachineArgs{
					{Address: pulumi.String("192.168.20.11")},
					{Address: pulumi.String("192.168.20.12")},
					{Address: pulumi.String("192.168.20.13")},
				},
			}},
			Workers: []components.PoolArgs{{
				Name:     "worker",
				Machines: []components.MachineArgs{{Address: pulumi.String("192.168.20.21")}},
			}},
		})
		if err != nil {
			return err
		}
		ctx.Export("kubeconfig", cluster.Kubeconfig)
		ctx.Export("talosconfig", cluster.Talosconfig)
		ctx.Export("secrets", cluster.Secrets)
		ctx.Export("nodes", cluster.Nodes)
		ctx.Export("endpoints", cluster.Endpoints)
		return nil
	})
}
