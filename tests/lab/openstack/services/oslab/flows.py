"""Makes Debian's Octavia 11.0.0 build a load balancer with its parts in one call, as releases from 2023.2 on do.

It has two faults that upstream has mended since. Its worker drops the listeners, and their flow lacks a task.
"""

from typing import Any

from octavia.common import constants
from octavia.controller.worker.v2.controller_worker import ControllerWorker
from octavia.controller.worker.v2.flows.load_balancer_flows import LoadBalancerFlows
from octavia.controller.worker.v2.tasks.network_tasks import GetAmphoraeNetworkConfigs


def mend() -> None:
    run_flow = ControllerWorker.run_flow
    listener_tasks = LoadBalancerFlows._create_listeners_flow

    def with_listeners(self: Any, flow: Any, *args: Any, **kwargs: Any) -> None:
        if "listeners" in kwargs:
            args = (*args, kwargs.pop("listeners"))
        run_flow(self, flow, *args, **kwargs)

    def with_network_configs(self: Any) -> list[Any]:
        configs = GetAmphoraeNetworkConfigs(
            name="oslab-network-configs", requires=constants.LOADBALANCER_ID, provides=constants.AMPHORAE_NETWORK_CONFIG
        )
        return [configs, *listener_tasks(self)]

    ControllerWorker.run_flow = with_listeners
    LoadBalancerFlows._create_listeners_flow = with_network_configs
    _announce("v2.27")


def _announce(newest: str) -> None:
    from octavia.api.root_controller import RootController

    add_version = RootController._add_a_version

    def with_newest(self: Any, versions: list[Any], version: str, path: str, status: str, *more: Any) -> None:
        add_version(self, versions, version, path, "SUPPORTED", *more)
        if status == "CURRENT":
            add_version(self, versions, newest, path, status, *more)

    RootController._add_a_version = with_newest
