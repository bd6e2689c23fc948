package aws

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
)

// LoadBalancer is a network or a classic load balancer.
type LoadBalancer struct {
	Name, DNSName, VPC   string
	Classic, Internal    bool
	CrossZone, DualStack bool
	Subnets, Groups      []string
	Listeners            []Listener
}

// Listener is a TCP listener, with its target group.
type Listener struct {
	Port    uint16
	Targets []Target
	Check   fabric.HealthCheck
	// KeepsClientAddress is the target group's preserve_client_ip.
	KeepsClientAddress bool
	IdleTimeout        time.Duration
}

// Target is an instance's id or an address, and a port.
type Target struct {
	ID   string `xml:"Id"`
	Port uint16
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

// onlyTCP keeps the lab from passing a setting that it does not model.
func onlyTCP(balancer string, protocols ...string) error {
	for _, protocol := range protocols {
		if !strings.EqualFold(protocol, "TCP") {
			return fmt.Errorf("%s: the lab models only TCP listeners and checks, not %s", balancer, protocol)
		}
	}
	return nil
}

func readNetworkBalancers(api API) ([]LoadBalancer, error) {
	var reply struct {
		Balancers []struct {
			LoadBalancerArn, LoadBalancerName, DNSName, Scheme string

			VPC      string   `xml:"VpcId"`
			Families string   `xml:"IpAddressType"`
			Subnets  []string `xml:"AvailabilityZones>member>SubnetId"`
			Groups   []string `xml:"SecurityGroups>member"`
		} `xml:"DescribeLoadBalancersResult>LoadBalancers>member"`
	}
	err := api.Call(ELBv2, "DescribeLoadBalancers", &reply)
	var balancers []LoadBalancer
	for _, b := range reply.Balancers {
		var attributes, listeners Element
		arn := "LoadBalancerArn=" + b.LoadBalancerArn
		err = errors.Join(err,
			api.Call(ELBv2, "DescribeLoadBalancerAttributes", &attributes, arn),
			api.Call(ELBv2, "DescribeListeners", &listeners, arn))
		balancer := LoadBalancer{
			Name: b.LoadBalancerName, DNSName: b.DNSName, VPC: b.VPC, Internal: b.Scheme == "internal",
			CrossZone: attributes.First("Attributes").Pairs()["load_balancing.cross_zone.enabled"] == "true",
			Subnets:   b.Subnets, Groups: b.Groups, DualStack: b.Families == "dualstack",
		}
		for _, described := range listeners.First("Listeners").Children {
			listener, listenerErr := readListener(api, b.LoadBalancerName, described)
			balancer.Listeners, err = append(balancer.Listeners, listener), errors.Join(err, listenerErr)
		}
		balancers = append(balancers, balancer)
	}
	return balancers, err
}

func readListener(api API, balancer string, described Element) (Listener, error) {
	var group struct {
		Check struct {
			HealthCheckProtocol, HealthCheckPort                  string
			HealthCheckIntervalSeconds, HealthCheckTimeoutSeconds int
			HealthyThresholdCount, UnhealthyThresholdCount        int
		} `xml:"DescribeTargetGroupsResult>TargetGroups>member"`
		Attributes Element  `xml:"DescribeTargetGroupAttributesResult>Attributes"`
		Targets    []Target `xml:"DescribeTargetHealthResult>TargetHealthDescriptions>member>Target"`
	}
	var attributes Element
	arn := described.First("TargetGroupArn").Text
	port, err := strconv.ParseUint(described.First("Port").Text, 10, 16)
	err = errors.Join(err,
		api.Call(ELBv2, "DescribeTargetGroups", &group, "TargetGroupArns.member.1="+arn),
		api.Call(ELBv2, "DescribeTargetGroupAttributes", &group, "TargetGroupArn="+arn),
		api.Call(ELBv2, "DescribeTargetHealth", &group, "TargetGroupArn="+arn),
		api.Call(ELBv2, "DescribeListenerAttributes", &attributes, "ListenerArn="+described.First("ListenerArn").Text))
	check := group.Check
	checkPort, _ := strconv.ParseUint(check.HealthCheckPort, 10, 16) // "traffic-port" gives zero.
	idle, _ := strconv.Atoi(attributes.First("Attributes").Pairs()["tcp.idle_timeout.seconds"])
	return Listener{
		Port:    uint16(port),
		Targets: group.Targets,
		Check: fabric.HealthCheck{
			Interval: seconds(check.HealthCheckIntervalSeconds), Timeout: seconds(check.HealthCheckTimeoutSeconds),
			Rise: check.HealthyThresholdCount, Fall: check.UnhealthyThresholdCount, Port: uint16(checkPort),
		},
		KeepsClientAddress: group.Attributes.Pairs()["preserve_client_ip.enabled"] == "true",
		IdleTimeout:        seconds(cmp.Or(idle, 350)),
	}, errors.Join(err, onlyTCP(balancer, described.First("Protocol").Text, check.HealthCheckProtocol))
}

type classicBalancer struct {
	LoadBalancerName, DNSName, Scheme string

	VPC       string   `xml:"VPCId"`
	Subnets   []string `xml:"Subnets>member"`
	Groups    []string `xml:"SecurityGroups>member"`
	Instances []string `xml:"Instances>member>InstanceId"`
	Listeners []struct {
		Protocol                       string
		LoadBalancerPort, InstancePort uint16
	} `xml:"ListenerDescriptions>member>Listener"`
	HealthCheck struct {
		Target                                                  string
		Interval, Timeout, HealthyThreshold, UnhealthyThreshold int
	}
}

func readClassicBalancers(api API) ([]LoadBalancer, error) {
	var reply struct {
		Balancers []classicBalancer `xml:"DescribeLoadBalancersResult>LoadBalancerDescriptions>member"`
	}
	err := api.Call(ELB, "DescribeLoadBalancers", &reply)
	var balancers []LoadBalancer
	for _, described := range reply.Balancers {
		balancer, balancerErr := readClassicBalancer(api, described)
		balancers, err = append(balancers, balancer), errors.Join(err, balancerErr)
	}
	return balancers, err
}

func readClassicBalancer(api API, b classicBalancer) (LoadBalancer, error) {
	var attributes struct {
		CrossZone bool `xml:"DescribeLoadBalancerAttributesResult>LoadBalancerAttributes>CrossZoneLoadBalancing>Enabled"`
		Idle      int  `xml:"DescribeLoadBalancerAttributesResult>LoadBalancerAttributes>ConnectionSettings>IdleTimeout"`
	}
	err := api.Call(ELB, "DescribeLoadBalancerAttributes", &attributes, "LoadBalancerName="+b.LoadBalancerName)

	// One check decides for every listener. Until it is configured, AWS checks the first listener's port, slowly.
	check := fabric.HealthCheck{Interval: seconds(30), Timeout: seconds(5), Rise: 10, Fall: 2}
	if len(b.Listeners) > 0 {
		check.Port = b.Listeners[0].InstancePort
	}
	if protocol, port, ok := strings.Cut(b.HealthCheck.Target, ":"); ok {
		number, _ := strconv.ParseUint(port, 10, 16)
		check = fabric.HealthCheck{
			Interval: seconds(b.HealthCheck.Interval), Timeout: seconds(b.HealthCheck.Timeout),
			Rise: b.HealthCheck.HealthyThreshold, Fall: b.HealthCheck.UnhealthyThreshold, Port: uint16(number),
		}
		err = errors.Join(err, onlyTCP(b.LoadBalancerName, protocol))
	}

	balancer := LoadBalancer{
		Name: b.LoadBalancerName, DNSName: b.DNSName, VPC: b.VPC, Classic: true, Internal: b.Scheme == "internal",
		CrossZone: attributes.CrossZone, Subnets: b.Subnets, Groups: b.Groups,
	}
	for _, described := range b.Listeners {
		listener := Listener{Port: described.LoadBalancerPort, Check: check, IdleTimeout: seconds(attributes.Idle)}
		for _, id := range b.Instances {
			listener.Targets = append(listener.Targets, Target{ID: id, Port: described.InstancePort})
		}
		balancer.Listeners = append(balancer.Listeners, listener)
		err = errors.Join(err, onlyTCP(b.LoadBalancerName, described.Protocol))
	}
	return balancer, err
}
