package aws_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/aws"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
)

const (
	patience = 3 * time.Minute
	// silence is how long a call must go unanswered to count as dropped.
	silence = 4 * time.Second
)

// controls shows, with no product code, that the lab fails as AWS does.
func controls(t *testing.T, cloud *aws.Cloud) {
	v := newOwnVPC(t, cloud)
	v.admit(t, 6443, "10.50.0.0/16")
	v.admit(t, 50000, "10.50.0.0/16")
	v.admit(t, 443, "0.0.0.0/0")
	v.admit(t, 50000, aws.Operator.String()+"/32")

	classic := "LoadBalancerName=by-hand"
	host := cloud.Call(t, aws.ELB, "CreateLoadBalancer", classic, "Subnets.member.1="+v.subnet,
		"SecurityGroups.member.1="+v.group, "Listeners.member.1.Protocol=TCP",
		"Listeners.member.1.LoadBalancerPort=443", "Listeners.member.1.InstancePort=6443").First("DNSName").Text
	t.Cleanup(func() { cloud.Call(t, aws.ELB, "DeleteLoadBalancer", classic) })
	cloud.Call(t, aws.ELB, "ConfigureHealthCheck", classic, "HealthCheck.Target=TCP:6443", "HealthCheck.Interval=5",
		"HealthCheck.Timeout=3", "HealthCheck.HealthyThreshold=2", "HealthCheck.UnhealthyThreshold=2")

	config, cluster := genConfig(t, "https://"+host, "--talos-version=v1.9", "--kubernetes-version=1.33.0",
		"--config-patch", `{"cluster": {"externalCloudProvider": {"enabled": true}}}`)
	node := v.launch(t, "v1.9.5", readFile(t, config))
	cloud.Call(t, aws.ELB, "RegisterInstancesWithLoadBalancer", classic, "Instances.member.1.InstanceId="+node.ID)
	onNode := func(args ...string) []string {
		return append([]string{"-e", node.Public.String(), "-n", node.Address.String()}, args...)
	}
	lab.Eventually(t, patience, "bootstrap", func() error {
		_, err := cluster.Talosctl(onNode("bootstrap")...)
		return err
	})

	t.Run("Talos 1.9.5 with Kubernetes 1.33 leaves the ELB unhealthy and kubectl with EOF", func(t *testing.T) {
		lab.Eventually(t, patience, "kube-apiserver to crash", func() error {
			pods, err := cluster.Talosctl(onNode("get", "staticpodstatus", "-o", "yaml")...)
			return errors.Join(err, requireText(pods, "CrashLoopBackOff"))
		})
		assert.Empty(t, cloud.Healthy(host, 443))
		cluster.MustTalosctl(t, onNode("kubeconfig", cluster.Kubeconfig)...)
		_, err := cluster.Kubectl("get", "--raw", "/readyz")
		require.Error(t, err)
		assert.Regexp(t, "EOF|connection reset", err.Error())
		assert.NotContains(t, err.Error(), "cloud-provider")
	})

	t.Run("a target that calls its own NLB hangs while client addresses are kept", func(t *testing.T) {
		group := "TargetGroupArn=" + v.create(t, aws.ELBv2, "TargetGroup", "TargetGroupArn", "TargetGroupArn",
			"Name=by-hand", "Protocol=TCP", "Port=50000", "VpcId="+v.id, "TargetType=instance")
		cloud.Call(t, aws.ELBv2, "RegisterTargets", group, "Targets.member.1.Id="+node.ID)
		balancer := v.create(t, aws.ELBv2, "LoadBalancer", "LoadBalancerArn", "LoadBalancerArn",
			"Name=by-hand", "Type=network", "Scheme=internal", "Subnets.member.1="+v.subnet)
		cloud.Call(t, aws.ELBv2, "CreateListener", "LoadBalancerArn="+balancer, "Protocol=TCP", "Port=50000",
			"DefaultActions.member.1.Type=forward", "DefaultActions.member.1."+group)
		address := cloud.LoadBalancers(t, v.id)[0].DNSName + ":50000"
		target := cloud.Machine(t, node.ID).Namespace()
		neighbour := cloud.Machine(t, v.launch(t, "v1.12.6", nil).ID).Namespace()

		requireAnswer(t, neighbour, address)
		requireDropped(t, target, address)

		cloud.Call(t, aws.ELBv2, "ModifyTargetGroupAttributes", group,
			"Attributes.member.1.Key=preserve_client_ip.enabled", "Attributes.member.1.Value=false")
		requireAnswer(t, target, address)
	})
}

func requireText(text, part string) error {
	if !strings.Contains(text, part) {
		return fmt.Errorf("no %q in:\n%s", part, text)
	}
	return nil
}

// handshake reports whether a TLS server answers a host at an address, whatever its certificate.
func handshake(from *fabric.Namespace, address string, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	conn, err := from.DialContext(ctx, "tcp", address)
	if timeout := net.Error(nil); errors.As(err, &timeout) && timeout.Timeout() {
		return context.DeadlineExceeded
	} else if err != nil {
		return err
	}
	defer conn.Close()
	return tls.Client(conn, &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h2"}}).HandshakeContext(ctx)
}

func requireAnswer(t *testing.T, from *fabric.Namespace, address string) {
	t.Helper()
	lab.Eventually(t, patience, "an answer from "+address, func() error { return handshake(from, address, silence) })
}

func requireDropped(t *testing.T, from *fabric.Namespace, address string) {
	t.Helper()
	require.ErrorIs(t, handshake(from, address, silence), context.DeadlineExceeded, address)
}
