"""Where everything is: ports, directories and the services' config files."""

import json
import string
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
PASSWORD = "oslab"
KEYSTONE_PORT = 15000
KEYSTONE_URL = f"http://127.0.0.1:{KEYSTONE_PORT}/v3"


@dataclass(frozen=True)
class CatalogEntry:
    port_offset: int
    kind: str
    path: str = ""


REGIONAL = {
    "glance": CatalogEntry(1, "image"),
    "placement": CatalogEntry(2, "placement"),
    "nova": CatalogEntry(3, "compute", "/v2.1"),
    "neutron": CatalogEntry(4, "network"),
    "octavia": CatalogEntry(5, "load-balancer"),
    "cinder": CatalogEntry(6, "volumev3", "/v3/%(project_id)s"),
}


@dataclass(frozen=True)
class Region:
    index: int
    name: str
    external_ipv4: str
    external_ipv6: str

    def database(self, name: str) -> str:
        return f"r{self.index}_{name}"


REGIONS = [
    Region(0, "RegionOne", "203.0.113.0/25", "2001:db8:1::/64"),
    Region(1, "RegionTwo", "203.0.113.128/25", "2001:db8:2::/64"),
]


@dataclass(frozen=True)
class Service:
    name: str
    region: Region

    @property
    def label(self) -> str:
        return f"{self.region.name}-{self.name}"

    @property
    def port(self) -> int:
        if self.name == "keystone":
            return KEYSTONE_PORT
        return KEYSTONE_PORT + 10 * self.region.index + REGIONAL[self.name].port_offset

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}{REGIONAL[self.name].path}"


KEYSTONE = Service("keystone", REGIONS[0])


@dataclass(frozen=True)
class Site:
    """One installation. Only `data` persists, and it can be copied to another root."""

    root: Path
    regions: list[Region]

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def database_socket(self) -> Path:
        return self.root / "run/db.sock"

    @property
    def has_octavia(self) -> bool:
        """A cloud of several regions is the kind that has direct public ports, and no load balancers or volumes."""
        return len(self.regions) == 1

    @property
    def catalog(self) -> list[str]:
        """The services that each region has."""
        return [name for name in REGIONAL if name not in ("octavia", "cinder") or self.has_octavia]

    def services(self, *names: str) -> list[Service]:
        return [Service(name, region) for region in self.regions for name in names]

    def make_directories(self) -> None:
        for name in "data", "etc", "log", "run":
            (self.root / name).mkdir(0o700, parents=True, exist_ok=True)

    def management_network_file(self, region: Region) -> Path:
        """Holds the id of Octavia's management network, which its config names."""
        return self.data / f"{region.name}-management-network.json"

    def config_flags(self, service: Service) -> list[str]:
        """Renders a service's config files and returns the flags that name them."""
        values = self._template_values(service.region)
        flags = []
        for name in "common", service.name:
            rendered = self.root / f"etc/{service.label}-{name}.conf"
            rendered.write_text(string.Template((SOURCE / f"conf/{name}.conf").read_text()).substitute(values))
            flags += ["--config-file", str(rendered)]
        return flags

    def _template_values(self, region: Region) -> dict[str, object]:
        run = self.root / "run" / region.name
        run.mkdir(exist_ok=True)
        login = {
            "auth_type": "password",
            "auth_url": KEYSTONE_URL,
            "username": "service",
            "password": PASSWORD,
            "project_name": "service",
            "user_domain_id": "default",
            "project_domain_id": "default",
            "region_name": region.name,
        }
        management = self.management_network_file(region)
        return {
            "run": run,
            "data": self.data,
            "conf": SOURCE / "conf",
            "keystone": KEYSTONE_URL,
            "r": f"r{region.index}",
            "region": region.name,
            "db": "mysql+pymysql://root@localhost/",
            "dbopts": f"?unix_socket={self.database_socket}&charset=utf8",
            "mgmt_net": json.loads(management.read_text()) if management.exists() else "",
            "service_login": "\n".join(f"{key} = {value}" for key, value in login.items()),
        }
