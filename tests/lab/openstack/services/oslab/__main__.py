"""`prepare` fills ROOT/data, once. `run` serves a copy of it, prints "ready", and stops when stdin closes."""

import argparse
import sys
from pathlib import Path

from oslab import database, seed
from oslab.processes import Processes
from oslab.site import KEYSTONE, REGIONS, Site


def prepare(site: Site, processes: Processes) -> None:
    seed.keys(site, processes)
    database.install(site, processes)
    database.start(site, processes)
    database.migrate(site, processes)
    processes.serve(KEYSTONE, *site.services("glance", "placement", "neutron"))
    seed.identity(site)
    processes.serve(*site.services("nova"))
    for region in site.regions:
        seed.infrastructure(site, region)


def run(site: Site, processes: Processes) -> None:
    database.start(site, processes)
    # Nova's computes report to Placement as they start.
    processes.serve(KEYSTONE, *site.services("placement"))
    processes.serve(*site.services(*(name for name in site.catalog if name != "placement")))
    print("ready", flush=True)
    sys.stdin.read()


def main() -> None:
    actions = {"prepare": prepare, "run": run}
    parser = argparse.ArgumentParser(prog="oslab", description=__doc__)
    parser.add_argument("action", choices=actions)
    parser.add_argument("root", type=Path, help="a short path: it holds a Unix socket")
    parser.add_argument("--regions", type=int, default=1, choices=range(1, len(REGIONS) + 1))
    arguments = parser.parse_args()

    site = Site(arguments.root.resolve(), REGIONS[: arguments.regions])
    site.make_directories()
    processes = Processes(site)
    try:
        actions[arguments.action](site, processes)
    finally:
        processes.stop()


if __name__ == "__main__":
    main()
