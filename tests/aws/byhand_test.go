package aws_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/aws"
)

// ownVPC is a network made with plain API calls, as a user has one before they meet this package. It is deleted,
// with all that was made through it, when the test ends.
type ownVPC struct {
	cloud *aws.Cloud
	id    string
	// subnet is public, and group admits nothing.
	subnet, group string
}

func newOwnVPC(t *testing.T, cloud *aws.Cloud) *ownVPC {
	v := &ownVPC{cloud: cloud}
	v.id = v.create(t, aws.EC2, "Vpc", "vpcId", "VpcId", "CidrBlock=10.50.0.0/16")
	inVPC := "VpcId=" + v.id
	gateway := "InternetGatewayId=" + v.create(t, aws.EC2, "InternetGateway", "internetGatewayId", "InternetGatewayId")
	cloud.Call(t, aws.EC2, "AttachInternetGateway", gateway, inVPC)
	t.Cleanup(func() { cloud.Call(t, aws.EC2, "DetachInternetGateway", gateway, inVPC) })

	main := cloud.Call(t, aws.EC2, "DescribeRouteTables", "Filter.1.Name=vpc-id", "Filter.1.Value.1="+v.id)
	cloud.Call(t, aws.EC2, "CreateRoute", "RouteTableId="+main.First("routeTableId").Text,
		"DestinationCidrBlock=0.0.0.0/0", gateway[len("Internet"):])
	v.subnet = v.create(t, aws.EC2, "Subnet", "subnetId", "SubnetId", inVPC,
		"CidrBlock=10.50.1.0/24", "AvailabilityZone="+aws.Region+"b")
	v.group = v.create(t, aws.EC2, "SecurityGroup", "groupId", "GroupId", inVPC, "GroupName=own", "GroupDescription=own")
	return v
}

// create calls Create<kind>, returns the answer's element idName, and passes it as idParameter to Delete<kind> later.
func (v *ownVPC) create(t *testing.T, service aws.Service, kind, idName, idParameter string, parameters ...string) string {
	t.Helper()
	id := v.cloud.Call(t, service, "Create"+kind, parameters...).First(idName).Text
	t.Cleanup(func() { v.cloud.Call(t, service, "Delete"+kind, idParameter+"="+id) })
	return id
}

func (v *ownVPC) admit(t *testing.T, port int, source string) {
	t.Helper()
	v.cloud.Call(t, aws.EC2, "AuthorizeSecurityGroupIngress", "GroupId="+v.group, "IpPermissions.1.IpProtocol=tcp",
		fmt.Sprint("IpPermissions.1.FromPort=", port), fmt.Sprint("IpPermissions.1.ToPort=", port),
		"IpPermissions.1.IpRanges.1.CidrIp="+source)
}

// launch runs an instance with an elastic address. Without user data it waits in maintenance mode.
func (v *ownVPC) launch(t *testing.T, talosVersion string, userData []byte) aws.Instance {
	t.Helper()
	nic := v.create(t, aws.EC2, "NetworkInterface", "networkInterfaceId", "NetworkInterfaceId",
		"SubnetId="+v.subnet, "SecurityGroupId.1="+v.group)
	address := "AllocationId=" + v.cloud.Call(t, aws.EC2, "AllocateAddress", "Domain=vpc").First("allocationId").Text
	t.Cleanup(func() { v.cloud.Call(t, aws.EC2, "ReleaseAddress", address) })
	v.cloud.Call(t, aws.EC2, "AssociateAddress", address, "NetworkInterfaceId="+nic)

	id := v.cloud.Call(t, aws.EC2, "RunInstances", "MinCount=1", "MaxCount=1", "InstanceType=c5.large",
		"ImageId="+aws.OfficialAMI(talosVersion, "amd64").ID(), "UserData="+base64.StdEncoding.EncodeToString(userData),
		"NetworkInterface.1.DeviceIndex=0", "NetworkInterface.1.NetworkInterfaceId="+nic).First("instanceId").Text
	t.Cleanup(func() { v.cloud.Call(t, aws.EC2, "TerminateInstances", "InstanceId.1="+id) })
	for _, instance := range v.cloud.Instances(t, v.id) {
		if instance.ID == id {
			return instance
		}
	}
	require.FailNow(t, "the new instance is not listed")
	return aws.Instance{}
}

// genConfig runs `talosctl gen config`, and returns the path of a control plane's config and clients for the cluster.
func genConfig(t *testing.T, endpoint string, flags ...string) (string, *lab.Cluster) {
	t.Helper()
	dir := t.TempDir()
	args := []string{"gen", "config", "by-hand", endpoint, "--output", dir, "--with-docs=false", "--with-examples=false"}
	out, err := exec.Command("talosctl", append(args, flags...)...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return filepath.Join(dir, "controlplane.yaml"),
		&lab.Cluster{Talosconfig: filepath.Join(dir, "talosconfig"), Kubeconfig: filepath.Join(dir, "kubeconfig")}
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}
