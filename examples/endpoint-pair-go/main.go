// This program gives a layer 2 VIP to Talos machines that you configure yourself.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/components"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		pair, err := components.NewApiEndpointPair(ctx, "api", &components.ApiEndpointPairArgs{
			Metal: &components.MetalArgs{},
			Endpoint: &components.EndpointArgs{
				VIP:     pulumi.String("192.168.40.10"),
				DNSName: pulumi.String("api.example.com"),
			},
			Members: []components.MemberArgs{
				{Name: "cp-1", Address: pulumi.String("192.168.40.11")},
				{Name: "cp-2", Address: pulumi.String("192.168.40.12")},
				{Name: "cp-3", Address: pulumi.String("192.168.40.13")},
			},
		})
		if err != nil {
			return err
		}
		ctx.Export("endpoints", pair.Endpoints)
		ctx.Export("certSans", pair.CertSANs)
		ctx.Export("configPatch", pair.ConfigPatch)
		ctx.Export("workerConfigPatch", pair.WorkerConfigPatch)
		return nil
	})
}
