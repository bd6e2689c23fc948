package aws

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/bindings/aws"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// newNetworkBalancer makes one NLB with a listener and a target group for each API. Machines wait only for its name.
func (s *side) newNetworkBalancer() error {
	subnets, _ := s.subnets()
	balancer, err := aws.NewLoadBalancer(s.scope.Ctx, s.scope.Child(s.name), &aws.LoadBalancerArgs{
		Name:                         s.awsName(s.name),
		LoadBalancerType:             pulumi.String("network"),
		Internal:                     pulumi.Bool(s.internal),
		IPAddressType:                s.addressType(),
		Subnets:                      subnets,
		SecurityGroups:               pulumi.StringArray{s.group},
		EnableCrossZoneLoadBalancing: pulumi.Bool(true),
		Tags:                         tagsFor(s.scope, s.scope.Label+"-"+s.name),
	}, s.balancerOptions()...)
	if err != nil {
		return err
	}
	host := s.host(balancer.DNSName, balancer.Subnets)

	groups := make([]*aws.TargetGroup, len(s.apis))
	for i, api := range s.apis {
		if groups[i], err = s.newListener(balancer, api); err != nil {
			return err
		}
		s.hosts = append(s.hosts, host)
	}
	s.attach = func(member providers.Member) ([]pulumi.Resource, error) {
		var attachments []pulumi.Resource
		for i, api := range s.apis {
			attachment, err := aws.NewTargetGroupAttachment(s.scope.Ctx, s.scope.Child(s.name, api.name, member.Key),
				&aws.TargetGroupAttachmentArgs{
					TargetGroupARN: groups[i].ARN, TargetID: member.Address, Port: pulumi.Int(api.memberPort),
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

func (s *side) newListener(balancer *aws.LoadBalancer, api api) (*aws.TargetGroup, error) {
	name := s.name + "-" + api.name
	tags := tagsFor(s.scope, s.scope.Label+"-"+name)
	group, err := aws.NewTargetGroup(s.scope.Ctx, s.scope.Child(name), &aws.TargetGroupArgs{
		Name:     s.awsName(name),
		VpcID:    s.id,
		Protocol: pulumi.String("TCP"),
		Port:     pulumi.Int(api.memberPort),
		// An address can be registered before its instance runs, and stays when the instance is replaced.
		TargetType: pulumi.String("ip"),
		// With the client's address kept, a control plane's call hangs whenever it lands on that control plane.
		PreserveClientIP:      pulumi.String("false"),
		DeregistrationDelay:   pulumi.Int(drainSeconds),
		ConnectionTermination: pulumi.Bool(true),
		HealthCheck: &aws.TargetHealthCheck{
			Protocol:           pulumi.String("TCP"),
			Interval:           pulumi.Int(checkIntervalSeconds),
			Timeout:            pulumi.Int(checkTimeoutSeconds),
			HealthyThreshold:   pulumi.Int(checkThreshold),
			UnhealthyThreshold: pulumi.Int(checkThreshold),
		},
		Tags: tags,
	}, s.scope.Options(keep("name"))...)
	if err != nil {
		return nil, err
	}
	listener, err := aws.NewListener(s.scope.Ctx, s.scope.Child(name), &aws.ListenerArgs{
		LoadBalancerARN:       balancer.ARN,
		Protocol:              pulumi.String("TCP"),
		Port:                  pulumi.Int(api.port),
		TCPIdleTimeoutSeconds: pulumi.Int(idleSeconds),
		DefaultActions: []aws.ListenerAction{
			{Type: pulumi.String("forward"), TargetGroupARN: group.ARN},
		},
		Tags: tags,
	}, s.scope.Options()...)
	s.parts = append(s.parts, listener)
	return group, err
}
