package aws

import (
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/lb"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// newNetworkBalancer makes one NLB with a listener and a target group for each API. Machines wait only for its name.
func (s *side) newNetworkBalancer() error {
	subnets, _ := s.subnets()
	balancer, err := lb.NewLoadBalancer(s.scope.Ctx, s.scope.Child(s.name), &lb.LoadBalancerArgs{
		Name:                         s.awsName(s.name),
		LoadBalancerType:             pulumi.String("network"),
		Internal:                     pulumi.Bool(s.internal),
		IpAddressType:                s.addressType(),
		Subnets:                      subnets,
		SecurityGroups:               pulumi.StringArray{s.group},
		EnableCrossZoneLoadBalancing: pulumi.Bool(true),
		Tags:                         tagsFor(s.scope, s.scope.Label+"-"+s.name),
	}, s.balancerOptions()...)
	if err != nil {
		return err
	}
	host := s.host(balancer.DnsName, balancer.Subnets)

	groups := make([]*lb.TargetGroup, len(s.apis))
	for i, api := range s.apis {
		if groups[i], err = s.newListener(balancer, api); err != nil {
			return err
		}
		s.hosts = append(s.hosts, host)
	}
	s.attach = func(member providers.Member) ([]pulumi.Resource, error) {
		var attachments []pulumi.Resource
		for i, api := range s.apis {
			attachment, err := lb.NewTargetGroupAttachment(s.scope.Ctx, s.scope.Child(s.name, api.name, member.Key),
				&lb.TargetGroupAttachmentArgs{
					TargetGroupArn: groups[i].Arn, TargetId: member.Address, Port: pulumi.Int(api.memberPort),
				}, s.scope.Options()...)
			if err != nil {
				return nil, err
			}
			attachments = append(attachments, attachment)
		}
		return attachments, nil
	}
	return nil
}

func (s *side) newListener(balancer *lb.LoadBalancer, api api) (*lb.TargetGroup, error) {
	name := s.name + "-" + api.name
	tags := tagsFor(s.scope, s.scope.Label+"-"+name)
	group, err := lb.NewTargetGroup(s.scope.Ctx, s.scope.Child(name), &lb.TargetGroupArgs{
		Name:     s.awsName(name),
		VpcId:    s.id,
		Protocol: pulumi.String("TCP"),
		Port:     pulumi.Int(api.memberPort),
		// An address can be registered before its instance runs, and stays when the instance is replaced.
		TargetType: pulumi.String("ip"),
		// With the client's address kept, a control plane's call hangs whenever it lands on that control plane.
		PreserveClientIp:      pulumi.String("false"),
		DeregistrationDelay:   pulumi.Int(drainSeconds),
		ConnectionTermination: pulumi.Bool(true),
		HealthCheck: &lb.TargetGroupHealthCheckArgs{
			Protocol:           pulumi.String("TCP"),
			Interval:           pulumi.Int(plan.CheckIntervalSeconds),
			Timeout:            pulumi.Int(plan.CheckTimeoutSeconds),
			HealthyThreshold:   pulumi.Int(plan.CheckThreshold),
			UnhealthyThreshold: pulumi.Int(plan.CheckThreshold),
		},
		Tags: tags,
	}, s.scope.Options(keep("name"))...)
	if err != nil {
		return nil, err
	}
	listener, err := lb.NewListener(s.scope.Ctx, s.scope.Child(name), &lb.ListenerArgs{
		LoadBalancerArn:       balancer.Arn,
		Protocol:              pulumi.String("TCP"),
		Port:                  pulumi.Int(api.port),
		TcpIdleTimeoutSeconds: pulumi.Int(idleSeconds),
		DefaultActions: lb.ListenerDefaultActionArray{
			lb.ListenerDefaultActionArgs{Type: pulumi.String("forward"), TargetGroupArn: group.Arn},
		},
		Tags: tags,
	}, s.scope.Options()...)
	s.parts = append(s.parts, listener)
	return group, err
}
