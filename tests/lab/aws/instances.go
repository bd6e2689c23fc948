package aws

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
)

type instance struct {
	guarded
	machine *fabric.Machine
	// state and online are what the machine was last brought to.
	state  string
	online bool
}

// Machine returns the hardware of an instance. EC2 does not notice when its power is cut.
func (c *Cloud) Machine(t lab.T, instanceID string) *fabric.Machine {
	t.Helper()
	c.Settle(t)
	c.mu.Lock()
	defer c.mu.Unlock()
	require.Contains(t, c.instances, instanceID)
	return c.instances[instanceID].machine
}

func (c *Cloud) interfaceOf(instanceID string) Interface {
	return find(c.ec2.Interfaces, func(nic Interface) bool { return nic.Instance == instanceID })
}

func (c *Cloud) realiseInstances() (err error) {
	for id, i := range c.instances {
		if !slices.ContainsFunc(c.ec2.Instances, func(described Instance) bool { return described.ID == id }) {
			err = errors.Join(err, i.machine.PowerOff())
			delete(c.instances, id)
		}
	}
	for _, described := range c.ec2.Instances {
		nic := c.interfaceOf(described.ID)
		if c.instances[described.ID] == nil {
			if err := c.addInstance(described, nic); err != nil {
				return fmt.Errorf("%s: %w", described.ID, err)
			}
		}
		c.instances[described.ID].groups = nic.Groups
	}
	return err
}

func (c *Cloud) addInstance(described Instance, nic Interface) error {
	v := c.vpcs[nic.VPC]
	if v == nil {
		return errors.New("the lab runs nothing in the default VPC")
	}
	var attribute Element
	err := c.API.Call(EC2, "DescribeInstanceAttribute", &attribute, "InstanceId="+described.ID, "Attribute=userData")
	if err != nil {
		return err
	}
	userData, err := base64.StdEncoding.DecodeString(attribute.First("userData").First("value").Text)
	if err != nil {
		return err
	}
	ami := find(catalog(), func(a AMI) bool { return a.ID() == described.Image })
	spec := machine.Spec{
		Platform: machine.AWS, Image: ami.image(), Arch: ami.Arch, UserData: userData, Hostname: described.DNSName,
	}
	if nic.Public.IsValid() {
		spec.ExternalAddresses = []netip.Addr{nic.Public}
	}
	spec.ExternalAddresses = append(spec.ExternalAddresses, nic.IPv6...)
	port := v.lan.NewPort()
	card := v.nic(port, c.ec2.subnet(nic.Subnet), nic.Address)
	card.DHCPv6 = nic.IPv6
	c.instances[described.ID] = &instance{
		guarded: guarded{port: port, addresses: append([]netip.Addr{nic.Address}, nic.IPv6...)},
		machine: c.lab.NewMachine(described.Name()+"-"+described.ID, spec, card),
		online:  true,
	}
	return nil
}

// powerInstances follows changes of state only, so that a machine that a test or Talos has powered off stays off.
func (c *Cloud) powerInstances() (err error) {
	for _, described := range c.ec2.Instances {
		i := c.instances[described.ID]
		if online := c.ec2.isOnline(c.interfaceOf(described.ID)); online != i.online {
			i.online = online
			err = errors.Join(err, i.machine.Update(func(spec *machine.Spec) {
				spec.Faults.UnpullableImages = nil
				if !online {
					spec.Faults.UnpullableImages = []string{"/"} // Every image is on the internet.
				}
			}))
		}
		switch described.State {
		case i.state:
		case "running":
			err = errors.Join(err, i.machine.Start())
		default:
			err = errors.Join(err, i.machine.PowerOff())
		}
		i.state = described.State
	}
	return err
}
