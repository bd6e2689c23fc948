package components

import (
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// request awaits a cluster's inputs, and puts them into the form that planning takes.
func (args *HATalosClusterArgs) request(in *providers.Inputs, name string) plan.Request {
	network, timeouts := orZero(args.Network), orZero(args.Timeouts)
	return plan.Request{
		ResourceName:      name,
		ClusterName:       args.ClusterName,
		TalosVersion:      args.TalosVersion,
		KubernetesVersion: args.KubernetesVersion,
		ControlPlanes:     poolRequests(in, "controlPlanes", args.ControlPlanes),
		Workers:           poolRequests(in, "workers", args.Workers),
		NodeCIDRs:         in.Strings("network.nodeCidrs", network.NodeCIDRs),
		PodCIDRs:          in.Strings("network.podCidrs", network.PodCIDRs),
		ServiceCIDRs:      in.Strings("network.serviceCidrs", network.ServiceCIDRs),
		Endpoint:          endpointRequest(in, orZero(args.Endpoint), orZero(args.Access)),
		Rules:             ruleRequests(in, orZero(args.Access).Rules),
		Patches:           in.Texts("configPatches", args.ConfigPatches),
		Schematic: plan.SchematicRequest{
			Given: in.Text("schematic", args.Schematic), Extensions: args.Extensions, KernelArgs: args.KernelArgs,
			Overlay: args.Overlay.request(), SecureBoot: args.SecureBoot,
		},
		ImageFactory: args.ImageFactoryURL,
		Addons:       addonsRequest(in, orZero(args.Addons), timeouts.Addons),
		Lifecycle:    args.lifecycleRequest(in),
	}
}

func (args *HATalosClusterArgs) lifecycleRequest(in *providers.Inputs) plan.LifecycleRequest {
	timeouts, rollout, backup, recovery := orZero(args.Timeouts), orZero(args.Rollout), orZero(args.Backup), orZero(args.Recovery)
	request := plan.LifecycleRequest{
		BootstrapTimeout:     timeouts.Bootstrap,
		NodeTimeout:          timeouts.Node,
		DrainTimeout:         timeouts.Drain,
		EndpointCheckTimeout: timeouts.EndpointCheck,
		CredentialsValidity:  args.CredentialsValidity,
		WorkerBatchSize:      rollout.WorkerBatchSize,
		MaxUnavailable:       rollout.MaxUnavailable,
		Skip:                 rollout.Skip,
		Trigger:              rollout.Trigger,
		Backup: plan.BackupRequest{
			Directory: backup.Directory, Schedule: backup.Schedule, Keep: backup.Keep,
			URL:             in.String("backup.url", backup.URL),
			AccessKeyID:     in.String("backup.accessKeyId", backup.AccessKeyID),
			SecretAccessKey: in.String("backup.secretAccessKey", backup.SecretAccessKey),
		},
		RestoreSnapshot: recovery.Snapshot,
		StartEmpty:      recovery.StartEmpty,
		Rotate:          plan.Rotate(orZero(args.Rotate)),
		Adopt:           args.Adopt,
	}
	for _, credential := range args.Credentials {
		request.Credentials = append(request.Credentials, plan.CredentialRequest(credential))
	}
	return request
}

func poolRequests(in *providers.Inputs, listPath string, pools []PoolArgs) []plan.PoolRequest {
	requests := make([]plan.PoolRequest, len(pools))
	for i, pool := range pools {
		path := problem.Index(listPath, i)
		requests[i] = plan.PoolRequest{
			Name:    pool.Name,
			Count:   pool.Count,
			Retired: pool.Retired,
			Size:    in.String(path+".size", pool.Size),
			Image:   in.String(path+".image", pool.Image),
			Region:  pool.Region,
			Zones:   pool.Zones,
			DiskGB:  pool.DiskGB,
			Public:  pool.Public,
			Tags:    pool.Tags,
			Labels:  pool.Labels,
			Taints:  pool.Taints,
			Patches: in.Texts(path+".configPatches", pool.ConfigPatches),
			Arch:    pool.Arch,
			Schematic: plan.SchematicRequest{
				Given: in.Text(path+".schematic", pool.Schematic), Extensions: pool.Extensions, KernelArgs: pool.KernelArgs,
				Overlay: pool.Overlay.request(), SecureBoot: pool.SecureBoot,
			},
			DiskSelector:     (*plan.DiskSelector)(pool.InstallDiskSelector),
			SecurityGroupIDs: in.Strings(path+".securityGroupIds", pool.SecurityGroupIDs),
			InstanceProfile:  in.String(path+".instanceProfile", pool.InstanceProfile),
			Networks:         in.Strings(path+".networks", pool.Networks),
		}
		for _, disk := range pool.DataDisks {
			requests[i].DataDisks = append(requests[i].DataDisks, plan.DataDisk(disk))
		}
		for j, machine := range pool.Machines {
			own := problem.Index(path+".machines", j)
			requests[i].Machines = append(requests[i].Machines, plan.MachineRequest{
				Address:            in.String(own+".address", machine.Address),
				MaintenanceAddress: in.String(own+".maintenanceAddress", machine.MaintenanceAddress),
				Patches:            in.Texts(own+".configPatches", machine.ConfigPatches),
				DiskSelector:       (*plan.DiskSelector)(machine.InstallDiskSelector),
				Hostname:           machine.Hostname,
				InstallDisk:        machine.InstallDisk,
				MAC:                machine.MAC,
				Link:               machine.Link,
			})
		}
	}
	return requests
}

func (args *OverlayArgs) request() *plan.Overlay {
	if args == nil {
		return nil
	}
	overlay := &plan.Overlay{Name: args.Name, Image: args.Image, Options: map[string]any{}}
	for name, value := range args.Options {
		overlay.Options[name] = value
	}
	return overlay
}

func endpointRequest(in *providers.Inputs, endpoint EndpointArgs, access AccessArgs) plan.EndpointRequest {
	return plan.EndpointRequest{
		Kind:            string(endpoint.Kind),
		VIP:             in.String("endpoint.vip", endpoint.VIP),
		DNSName:         in.String("endpoint.dnsName", endpoint.DNSName),
		ExtraSANs:       in.Strings("endpoint.extraSans", endpoint.ExtraSANs),
		Public:          endpoint.Public,
		KubernetesPort:  endpoint.KubernetesPort,
		Driver:          string(endpoint.OctaviaProvider),
		BootstrapVia:    string(endpoint.BootstrapVia),
		KubernetesCIDRs: in.Strings("access.kubernetesCidrs", access.KubernetesCIDRs),
		TalosCIDRs:      in.Strings("access.talosCidrs", access.TalosCIDRs),
	}
}

func ruleRequests(in *providers.Inputs, rules []AccessRuleArgs) (requests []plan.RuleRequest) {
	for i, rule := range rules {
		sources := in.Strings(problem.Index(plan.RulesPath, i)+".sources", rule.Sources)
		requests = append(requests, plan.RuleRequest{Ports: rule.Ports, Protocol: rule.Protocol, To: rule.To, Sources: sources})
	}
	return requests
}

// orZero makes a block that was left out read like an empty one.
func orZero[T any](block *T) T {
	if block == nil {
		return *new(T)
	}
	return *block
}
