"""Runs Octavia's real OVN driver, which decides what it accepts, without the databases of OVN behind it."""

import logging
import threading
import time
from typing import Any
from unittest.mock import Mock

from octavia.api.drivers.driver_agent.driver_updater import DriverUpdater
from octavia.db import api as database
from octavia.db.repositories import LoadBalancerRepository
from ovn_octavia_provider import helper

_requested = threading.Event()


class Helper(helper.OvnProviderHelper):
    """Keeps the driver's own way to make and delete a VIP's port. The fabric does the balancing."""

    def __init__(self) -> None:
        self.ovn_nbdb_api = Mock()

    def add_request(self, request: object) -> None:
        _requested.set()

    def shutdown(self) -> None:
        pass

    def _find_ovn_lb_by_pool_id(self, pool_id: str) -> tuple[None, None]:
        return None, None


def _outcomes(parts: list[Any]) -> list[dict[str, str]]:
    pending = [part for part in parts if part and part.provisioning_status.startswith("PENDING_")]
    return [
        {"id": part.id, "provisioning_status": "DELETED" if part.provisioning_status == "PENDING_DELETE" else "ACTIVE"}
        for part in pending
    ]


def _finish(balancer: Any) -> None:
    if balancer.provisioning_status == "PENDING_DELETE":
        Helper().delete_vip_port(balancer.vip.port_id)
    status = {
        "members": _outcomes([member for pool in balancer.pools for member in pool.members]),
        "healthmonitors": _outcomes([pool.health_monitor for pool in balancer.pools]),
        "pools": _outcomes(balancer.pools),
        "listeners": _outcomes(balancer.listeners),
        "loadbalancers": _outcomes([balancer]),
    }
    DriverUpdater().update_loadbalancer_status(status)


def _work() -> None:
    """Keeps looking after the first request, since the API calls the driver before it commits."""
    _requested.wait()
    while True:
        time.sleep(0.5)
        for status in "PENDING_CREATE", "PENDING_UPDATE", "PENDING_DELETE":
            try:
                pending = LoadBalancerRepository().get_all(
                    database.get_session(), provider="ovn", provisioning_status=status
                )
                for balancer in pending[0]:
                    _finish(balancer)
            except Exception:
                logging.exception("finishing a load balancer of OVN")


def install() -> None:
    helper.OvnProviderHelper = Helper
    threading.Thread(target=_work, daemon=True).start()
