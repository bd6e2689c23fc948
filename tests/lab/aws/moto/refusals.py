"""Requests that AWS refuses and moto accepts. Without these, a wrong order of creation or deletion would pass."""

import base64
from typing import Any

from moto.ec2.exceptions import DependencyViolationError, EC2ClientError
from moto.ec2.models import EC2Backend, ec2_backends
from moto.ec2.models.instance_types import INSTANCE_TYPES
from moto.elb.models import ELBBackend, elb_backends
from moto.elbv2.exceptions import ELBClientError
from moto.elbv2.models import ELBv2Backend, elbv2_backends
from patching import Function, around

USER_DATA_LIMIT = 16384


def install() -> None:
    launches()
    deletions()
    balancers()


def has_gateway(ec2: Any, vpc_id: str) -> bool:
    return any(gateway.vpc and gateway.vpc.id == vpc_id for gateway in ec2.internet_gateways.values())


def all_balancers(ec2: Any) -> list[Any]:
    backends = [service[ec2.account_id][ec2.region_name] for service in (elb_backends, elbv2_backends)]
    return [balancer for backend in backends for balancer in backend.load_balancers.values()]


def launches() -> None:
    @around(EC2Backend, "run_instances")
    def run(original: Function, self: Any, image_id: str, count: int, user_data: Any, *args: Any, **kw: Any) -> Any:
        if user_data and len(base64.b64decode(str(user_data))) > USER_DATA_LIMIT:
            raise EC2ClientError("InvalidParameterValue", f"User data is limited to {USER_DATA_LIMIT} bytes")
        image = self.describe_images(ami_ids=[image_id])[0]
        if image.architecture not in INSTANCE_TYPES[kw["instance_type"]]["ProcessorInfo"]["SupportedArchitectures"]:
            raise EC2ClientError("InvalidParameterValue", f"The instance type does not run {image.architecture} images")
        for nic in kw.get("nics", []):
            if "NetworkInterfaceId" in nic and self.get_network_interface(nic["NetworkInterfaceId"]).instance:
                raise EC2ClientError("InvalidNetworkInterface.InUse", f"{nic['NetworkInterfaceId']} is in use")
        return original(self, image_id, count, user_data, *args, **kw)

    @around(EC2Backend, "associate_address")
    def associate(original: Function, self: Any, instance: Any = None, eni: Any = None, **kwargs: Any) -> Any:
        vpc_id = (eni or instance).vpc_id
        if not has_gateway(self, vpc_id):
            raise EC2ClientError("Gateway.NotAttached", f"Network {vpc_id} is not attached to any internet gateway")
        return original(self, instance, eni, **kwargs)


def deletions() -> None:
    @around(EC2Backend, "delete_network_interface")
    def interface(original: Function, self: Any, eni_id: str) -> None:
        eni = self.get_network_interface(eni_id)
        if eni.instance and not eni.delete_on_termination:
            raise EC2ClientError("InvalidNetworkInterface.InUse", f"{eni_id} is in use")
        original(self, eni_id)

    @around(EC2Backend, "delete_subnet")
    def subnet(original: Function, self: Any, subnet_id: str) -> Any:
        used = [eni.subnet for eni in self.enis.values()]
        used += [subnet for balancer in all_balancers(self) for subnet in balancer.subnets]
        if subnet_id in [getattr(subnet, "id", subnet) for subnet in used]:
            raise DependencyViolationError(f"The subnet '{subnet_id}' has dependencies and cannot be deleted.")
        return original(self, subnet_id)

    @around(EC2Backend, "delete_security_group")
    def group(original: Function, self: Any, name: Any = None, group_id: Any = None) -> None:
        used = [group.id for eni in self.enis.values() for group in eni.group_set]
        used += [group for balancer in all_balancers(self) for group in balancer.security_groups]
        if group_id in used:
            raise DependencyViolationError(f"resource {group_id} has a dependent object")
        original(self, name, group_id)

    @around(EC2Backend, "detach_internet_gateway")
    def gateway(original: Function, self: Any, gateway_id: str, vpc_id: str) -> None:
        mapped = [eni.vpc_id for eni in self.enis.values() if eni.public_ip]
        mapped += [balancer.vpc_id for balancer in all_balancers(self) if balancer.scheme != "internal"]
        if vpc_id in mapped:
            raise DependencyViolationError(f"Network {vpc_id} has some mapped public address(es).")
        original(self, gateway_id, vpc_id)


def check_placement(backend: Any, subnet_ids: list[str], scheme: str | None) -> None:
    ec2 = ec2_backends[backend.account_id][backend.region_name]
    subnets = [ec2.get_subnet(subnet_id) for subnet_id in subnet_ids]
    if len({subnet.availability_zone for subnet in subnets}) < len(subnets):
        raise ELBClientError("InvalidConfigurationRequest", "A load balancer takes one subnet in each zone")
    if scheme != "internal" and not has_gateway(ec2, subnets[0].vpc_id):
        raise ELBClientError("InvalidSubnet", f"VPC {subnets[0].vpc_id} has no internet gateway")


def balancers() -> None:
    @around(ELBv2Backend, "create_load_balancer")
    def network(original: Function, self: Any, **kwargs: Any) -> Any:
        check_placement(self, kwargs["subnet_ids"], kwargs["scheme"])
        subnets = map(self.ec2_backend.get_subnet, kwargs["subnet_ids"])
        if kwargs["ip_address_type"] == "dualstack" and not all(s.ipv6_cidr_block_associations for s in subnets):
            raise ELBClientError("ValidationError", "You must specify subnets with an associated IPv6 CIDR block")
        return original(self, **kwargs)

    @around(ELBBackend, "create_load_balancer")
    def classic(original: Function, self: Any, **kwargs: Any) -> Any:
        check_placement(self, kwargs["subnets"], kwargs["scheme"])
        return original(self, **kwargs)
