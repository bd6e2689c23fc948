"""What a cloud's operator sets up: keys, accounts, the catalog, external networks, flavors and Octavia's plumbing."""

import base64
import ipaddress
import json
import os
import urllib.error
import urllib.request
from email.message import Message
from typing import Any

from oslab.processes import Processes
from oslab.site import KEYSTONE_URL, PASSWORD, REGIONAL, Region, Service, Site

# name: (vCPUs, MiB of memory, GiB of disk)
FLAVORS = {
    "amphora": (1, 512, 1),
    "m1.small": (1, 2048, 20),
    "m1.medium": (2, 4096, 40),
    "m1.diskless": (2, 4096, 0),
}
ACCOUNTS = {"service": ["admin"], "demo": ["member", "load-balancer_member"]}


class Session:
    """Calls the APIs as a user, in the project of the same name."""

    def __init__(self, user: str) -> None:
        self._headers: dict[str, str] = {}
        domain = {"domain": {"id": "default"}}
        auth = {
            "identity": {"methods": ["password"], "password": {"user": {"name": user, "password": PASSWORD, **domain}}},
            "scope": {"project": {"name": user, **domain}},
        }
        answer, headers = self._send("POST", f"{KEYSTONE_URL}/auth/tokens", {"auth": auth})
        self.project = str(answer["token"]["project"]["id"])
        self._headers["X-Auth-Token"] = headers["X-Subject-Token"]

    def call(self, method: str, url: str, body: object = None) -> Any:
        return self._send(method, url, body)[0]

    def create(self, base: str, kind: str, **fields: object) -> str:
        return str(self.call("POST", f"{base}/{kind}s", {kind: fields})[kind]["id"])

    def _send(self, method: str, url: str, body: object) -> tuple[Any, Message]:
        if isinstance(body, bytes):
            data, content_type = body, "application/octet-stream"
        else:
            data, content_type = b"" if body is None else json.dumps(body).encode(), "application/json"
        request = urllib.request.Request(url, data, {"Content-Type": content_type, **self._headers}, method=method)
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=300) as response:
                return json.loads(response.read() or "{}"), response.headers
        except urllib.error.HTTPError as error:
            raise RuntimeError(f"{method} {url}: {error.code} {error.read().decode()}") from None


def keys(site: Site, processes: Processes) -> None:
    """Makes Keystone's token keys and Octavia's CA."""
    (site.data / "fernet").mkdir(0o700)
    for name in "0", "1":
        (site.data / "fernet" / name).write_bytes(base64.urlsafe_b64encode(os.urandom(32)))
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "3650", "-subj", "/CN=oslab"]
    processes.run("setup-ca", "openssl", *request, "-keyout", site.data / "ca.key", "-out", site.data / "ca.pem")


def identity(site: Site) -> None:
    admin = Session("admin")
    admin.create(KEYSTONE_URL, "role", name="load-balancer_member")
    roles = {role["name"]: role["id"] for role in admin.call("GET", f"{KEYSTONE_URL}/roles")["roles"]}
    for name, grants in ACCOUNTS.items():
        project = admin.create(KEYSTONE_URL, "project", name=name, domain_id="default")
        user = admin.create(KEYSTONE_URL, "user", name=name, password=PASSWORD, domain_id="default")
        for role in grants:
            admin.call("PUT", f"{KEYSTONE_URL}/projects/{project}/users/{user}/roles/{roles[role]}")

    def publish(service: str, region: Region, url: str, interface: str = "public") -> None:
        admin.create(KEYSTONE_URL, "endpoint", service_id=service, interface=interface, region_id=region.name, url=url)

    keystone = admin.call("GET", f"{KEYSTONE_URL}/services?type=identity")["services"][0]["id"]
    for region in site.regions[1:]:
        admin.create(KEYSTONE_URL, "region", id=region.name)
        for interface in "public", "internal":
            publish(keystone, region, KEYSTONE_URL, interface)
    for name in site.catalog:
        service = admin.create(KEYSTONE_URL, "service", name=name, type=REGIONAL[name].kind)
        for region in site.regions:
            publish(service, region, Service(name, region).url)


def infrastructure(site: Site, region: Region) -> None:
    operator = Session("service")
    for name, (vcpus, ram, disk) in FLAVORS.items():
        operator.create(Service("nova", region).url, "flavor", id=name, name=name, vcpus=vcpus, ram=ram, disk=disk)
    if site.has_octavia:
        _network(operator, region, "public", {"router:external": True}, {region.external_ipv4: False})
        _octavia(site, operator, region)
    else:
        _provider_networks(operator, region)


def _network(operator: Session, region: Region, name: str, fields: dict[str, object], dhcp: dict[str, bool]) -> str:
    """Makes a network, with a subnet for each range in `dhcp`."""
    neutron = Service("neutron", region).url + "/v2.0"
    network = operator.create(neutron, "network", name=name, **fields)
    for cidr, enabled in dhcp.items():
        version = ipaddress.ip_network(cidr).version
        operator.create(
            neutron, "subnet", name=name, network_id=network, cidr=cidr, ip_version=version, enable_dhcp=enabled
        )
    return network


def _provider_networks(operator: Session, region: Region) -> None:
    """Makes an external network that takes servers' ports, and the tenant's end of a wire between the regions."""

    def on_wire(name: str) -> dict[str, object]:
        return {"provider:network_type": "flat", "provider:physical_network": name}

    public = {**on_wire(f"internet{region.index}"), "router:external": True, "shared": True}
    _network(operator, region, "Ext-Net", public, {region.external_ipv4: True, region.external_ipv6: False})
    _network(operator, region, "vrack", {**on_wire("vrack"), "project_id": Session("demo").project}, {})


def _octavia(site: Site, operator: Session, region: Region) -> None:
    management = _network(operator, region, "lb-mgmt", {}, {"198.18.0.0/22": False})
    site.management_network_file(region).write_text(json.dumps(management))
    images = Service("glance", region).url + "/v2/images"
    amphora = {"name": "amphora", "tags": ["amphora"], "disk_format": "raw", "container_format": "bare"}
    operator.call("PUT", f"{images}/{operator.call('POST', images, amphora)['id']}/file", bytes(1024))
