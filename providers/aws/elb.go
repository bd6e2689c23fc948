package aws

import (
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/elb"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// newClassicBalancers makes a classic ELB for each API. An ELB has a single health check: one on 6443 would shut the
// Talos API before bootstrap and whenever kube-apiserver is down, and one on 50000 would miss a dead kube-apiserver.
func (s *side) newClassicBalancers() error {
	subnets, _ := s.subnets()
	var made []*elb.LoadBalancer
	for _, api := range s.apis {
		name := s.name + "-" + api.name
		balancer, err := elb.NewLoadBalancer(s.scope.Ctx, s.scope.Child(name), &elb.LoadBalancerArgs{
			Name:                      s.awsName(name),
			Internal:                  pulumi.Bool(s.internal),
			Subnets:                   subnets,
			SecurityGroups:            pulumi.StringArray{s.group},
			CrossZoneLoadBalancing:    pulumi.Bool(true),
			IdleTimeout:               pulumi.Int(idleSeconds),
			ConnectionDraining:        pulumi.Bool(true),
			ConnectionDrainingTimeout: pulumi.Int(drainSeconds),
			Listeners: elb.LoadBalancerListenerArray{elb.LoadBalancerListenerArgs{
				LbProtocol: pulumi.String("tcp"), LbPort: pulumi.Int(api.port),
				InstanceProtocol: pulumi.String("tcp"), InstancePort: pulumi.Int(api.memberPort),
			}},
			HealthCheck: &elb.LoadBalancerHealthCheckArgs{
				Target:             pulumi.Sprintf("TCP:%d", api.memberPort),
				Interval:           pulumi.Int(plan.CheckIntervalSeconds),
				Timeout:            pulumi.Int(plan.CheckTimeoutSeconds),
				HealthyThreshold:   pulumi.Int(plan.CheckThreshold),
				UnhealthyThreshold: pulumi.Int(plan.CheckThreshold),
			},
			Tags: tagsFor(s.scope, s.scope.Label+"-"+name),
		}, s.balancerOptions()...)
		if err != nil {
			return err
		}
		made = append(made, balancer)
		s.hosts = append(s.hosts, s.host(balancer.DnsName, balancer.Subnets))
	}
	// Instances are attached one by one, since they need the ELB's name before they can boot.
	s.attach = func(member providers.Member) ([]pulumi.Resource, error) {
		var attachments []pulumi.Resource
		for i, api := range s.apis {
			attachment, err := elb.NewAttachment(s.scope.Ctx, s.scope.Child(s.name, api.name, member.Key),
				&elb.AttachmentArgs{Elb: made[i].ID(), Instance: member.MachineID}, s.scope.Options()...)
			if err != nil {
				return nil, err
			}
			attachments = append(attachments, attachment)
		}
		return attachments, nil
	}
	return nil
}
