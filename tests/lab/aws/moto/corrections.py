"""Places where moto 5.1 answers differently from AWS, in ways that the real provider or the fabric would notice."""

import ipaddress
import itertools
from typing import Any

from moto.ec2.models import elastic_ip_addresses
from moto.ec2.models.elastic_network_interfaces import NetworkInterface
from moto.ec2.models.instances import Instance
from moto.ec2.models.nat_gateways import NatGatewayBackend
from moto.ec2.models.security_groups import SecurityGroupRule
from moto.ec2.models.subnets import Subnet
from moto.ec2.responses.instances import InstanceResponse
from moto.elb.models import ELBBackend
from moto.elbv2.models import FakeTargetGroup
from patching import Function, around

# The fabric routes this range, and gives load balancers their addresses from the other half of 198.18.0.0/15.
ELASTIC_ADDRESSES = ipaddress.ip_network("198.18.0.0/16")


def install() -> None:
    addresses()
    ipv6()
    groups()
    instances()
    balancers()


def addresses() -> None:
    elastic = ELASTIC_ADDRESSES.hosts()
    elastic_ip_addresses.random_ip = lambda: str(next(elastic))

    @around(NetworkInterface, "__init__")
    def allocate(original: Function, self: Any, backend: Any, subnet: Any, wanted: Any, *args: Any, **kw: Any) -> None:
        """moto picks any address: a reserved one, one in use, or for a NAT gateway one outside the subnet."""
        subnet = backend.get_subnet(subnet) if isinstance(subnet, str) else subnet
        if not isinstance(wanted, str) or ipaddress.ip_address(wanted) not in subnet.cidr:
            taken = {eni.private_ip_address for eni in backend.enis.values() if eni.subnet is subnet}
            usable = map(str, itertools.islice(subnet.cidr.hosts(), 3, None))
            wanted = next(address for address in usable if address not in taken)
        original(self, backend, subnet, wanted, *args, **kw)
        # moto names every interface as if it were in us-east-1.
        if hasattr(self, "private_dns_name") and backend.region_name != "us-east-1":
            self.private_dns_name = f"ip-{wanted.replace('.', '-')}.{backend.region_name}.compute.internal"

    @around(NatGatewayBackend, "delete_nat_gateway")
    def free_interface(original: Function, self: Any, gateway_id: str) -> Any:
        """moto keeps a deleted gateway's interface and the association of its address."""
        gateway = original(self, gateway_id)
        if gateway._eni.public_ip:
            self.disassociate_address(address=gateway._eni.public_ip)
        self.enis.pop(gateway._eni.id, None)
        return gateway


def ipv6() -> None:
    # moto wraps the state of a subnet's IPv6 range twice.
    Subnet.ipv6_cidr_block_association_set = property(lambda subnet: list(subnet.ipv6_cidr_block_associations.values()))


def groups() -> None:
    # moto leaves out the description of a rule whose source is a group.
    SecurityGroupRule.description = property(lambda rule: (rule.ip_range or rule.source_group).get("Description"))


def instances() -> None:
    @around(Instance, "terminate")
    def detach(original: Function, self: Any) -> Any:
        """moto leaves interfaces attached to a terminated instance, and cannot terminate one twice."""
        if self.state == "terminated":
            return self.instance_state
        previous = original(self)
        for eni in self.nics.values():
            eni.instance = eni.attachment_id = eni.attach_time = eni.device_index = None
            eni.status = "available"
        return previous

    @around(Instance, "__init__")
    def take_zone(original: Function, self: Any, *args: Any, **kwargs: Any) -> None:
        """moto puts an instance in the region's first zone if only its interface names the subnet."""
        original(self, *args, **kwargs)
        self._placement.zone = self.nics[0].availability_zone

    @around(InstanceResponse, "_parse_block_device_mapping")
    def read_encrypted(original: Function, self: Any) -> Any:
        """moto takes every disk that has a size for an encrypted one."""
        mappings = original(self)
        for mapping, asked in zip(mappings, self._get_param("BlockDeviceMappings", []), strict=True):
            mapping["Ebs"]["Encrypted"] = asked.get("Ebs", {}).get("Encrypted", False)
        return mappings


def balancers() -> None:
    @around(FakeTargetGroup, "__init__")
    def default_attributes(original: Function, self: Any, *args: Any, **kwargs: Any) -> None:
        """moto lacks the default that causes the hairpin failure."""
        original(self, *args, **kwargs)
        self.attributes["preserve_client_ip.enabled"] = str(self.target_type == "instance").lower()

    @around(ELBBackend, "modify_load_balancer_attributes")
    def keep_draining_timeout(original: Function, self: Any, name: str, **attributes: Any) -> None:
        """moto forgets the timeout when a later call only switches draining on."""
        draining = attributes.get("connection_draining") or {}
        if draining:
            before = self.get_load_balancer(name).attributes["connection_draining"].get("timeout", 300)
            draining["timeout"] = draining.get("Timeout", before)
        original(self, name, **attributes)
