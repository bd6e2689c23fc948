"""MariaDB and the services' schemas. Neutron's and Octavia's migrations fail on SQLite."""

import getpass
import socket
from concurrent.futures import ThreadPoolExecutor

from oslab.processes import Processes
from oslab.site import KEYSTONE, KEYSTONE_URL, PASSWORD, Region, Service, Site

Migration = tuple[Service, str, list[list[str]]]


def _flags(site: Site) -> list[str]:
    return [
        "--no-defaults",
        f"--datadir={site.data}/db",
        f"--user={getpass.getuser()}",
        "--skip-name-resolve",
        "--innodb-log-file-size=16M",
        "--innodb-file-per-table=0",
        # Nothing here has to survive a crash.
        "--innodb-flush-log-at-trx-commit=0",
        "--innodb-doublewrite=0",
        "--innodb-flush-method=nosync",
        "--debug-no-sync",
    ]


def install(site: Site, processes: Processes) -> None:
    processes.run("setup-db", "mariadb-install-db", *_flags(site), "--skip-test-db")


def start(site: Site, processes: Processes) -> None:
    processes.start(
        "mariadb",
        "mariadbd",
        *_flags(site),
        f"--socket={site.database_socket}",
        f"--pid-file={site.root}/run/db.pid",
        "--skip-networking",
        "--skip-grant-tables",
        "--max-connections=1000",
        # Searching for the best order of Neutron's many joins costs more than running them on tables this small.
        "--optimizer-search-depth=1",
    )
    processes.wait_for(socket.AF_UNIX, str(site.database_socket))


def migrate(site: Site, processes: Processes) -> None:
    regional = [*site.catalog, "nova_api", "nova_cell0"]
    names = ["keystone"] + [region.database(name) for region in site.regions for name in regional]
    statements = "".join(f"CREATE DATABASE {name} CHARACTER SET utf8;" for name in names)
    processes.run("setup-db", "mariadb", "--no-defaults", f"--socket={site.database_socket}", "-e", statements)

    def apply(migration: Migration) -> None:
        service, module, commands = migration
        for command in commands:
            processes.manage(service, module, *command)

    migrations = [_keystone(), *(m for region in site.regions for m in _regional(region) if m[0].name in site.catalog)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(apply, migrations))


def _keystone() -> Migration:
    bootstrap = [
        "bootstrap",
        f"--bootstrap-password={PASSWORD}",
        f"--bootstrap-region-id={KEYSTONE.region.name}",
        f"--bootstrap-public-url={KEYSTONE_URL}",
        f"--bootstrap-internal-url={KEYSTONE_URL}",
    ]
    return KEYSTONE, "keystone.cmd.manage", [["db_sync"], bootstrap]


def _regional(region: Region) -> list[Migration]:
    def cell(name: str) -> str:
        # Nova fills the template in from its config, which keeps the socket's path out of the database.
        return "--database_connection={scheme}://{username}@{hostname}/" + region.database(name) + "?{query}"

    nova = [
        ["api_db", "sync"],
        ["cell_v2", "map_cell0", cell("nova_cell0")],
        ["cell_v2", "create_cell", "--name=cell1", "--transport-url=fake://", cell("nova")],
        ["db", "sync"],
    ]
    return [
        (Service("neutron", region), "neutron.db.migration.cli", [["upgrade", "heads"]]),
        (Service("nova", region), "nova.cmd.manage", nova),
        (Service("octavia", region), "octavia.db.migration.cli", [["upgrade", "head"]]),
        (Service("glance", region), "glance.cmd.manage", [["db_sync"]]),
        (Service("cinder", region), "cinder.cmd.manage", [["db", "sync"]]),
        (Service("placement", region), "placement.cmd.manage", [["db", "sync"]]),
    ]
