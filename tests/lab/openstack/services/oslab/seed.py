"""What a cloud's operator sets up: keys, accounts, the catalog, external networks, flavors and Octavia's plumbing."""

import base64
import json
import os
import urllib.error
import urllib.request
from email.message import Message
from typing import Any

from oslab.processes import Processes
from oslab.site import KEYSTONE_URL, PASSWORD, REGIONAL, Region, Service, Site

# name: (vCPUs, MiB of memory, GiB of disk)
FLAVORS = {"amphora": (1, 512, 1), "m1.small": (1, 2048, 20), "m1.medium": (2, 4096, 40)}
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
        _, headers = self._send("POST", f"{KEYSTONE_URL}/auth/tokens", {"auth": auth})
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
    for name, entry in REGIONAL.items():
        service = admin.create(KEYSTONE_URL, "service", name=name, type=entry.kind)
        for region in site.regions:
            publish(service, region, Service(name, region).url)


def infrastructure(site: Site, region: Region) -> None:
    operator = Session("service")
    neutron = Service("neutron", region).url + "/v2.0"

    def network(name: str, cidr: str, external: bool) -> str:
        network_id = operator.create(neutron, "network", name=name, **{"router:external": external})
        operator.create(neutron, "subnet", name=name, network_id=network_id, cidr=cidr, ip_version=4, enable_dhcp=False)
        return network_id

    network("public", region.external_cidr, external=True)
    management = network("lb-mgmt", "198.18.0.0/22", external=False)
    site.management_network_file(region).write_text(json.dumps(management))

    for name, (vcpus, ram, disk) in FLAVORS.items():
        operator.create(Service("nova", region).url, "flavor", id=name, name=name, vcpus=vcpus, ram=ram, disk=disk)

    images = Service("glance", region).url + "/v2/images"
    amphora = {"name": "amphora", "tags": ["amphora"], "disk_format": "raw", "container_format": "bare"}
    operator.call("PUT", f"{images}/{operator.call('POST', images, amphora)['id']}/file", bytes(1024))
