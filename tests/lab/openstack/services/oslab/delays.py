"""Keeps a load balancer locked for as long as delays.json in the site's root says, if that file exists."""

import json
import time
from pathlib import Path
from typing import Any

SETTINGS = Path("delays.json")


def _seconds(name: str) -> float:
    seconds: float = json.loads(SETTINGS.read_text())[name] if SETTINGS.exists() else 0
    return seconds


def slow_down_octavia() -> None:
    """A delay runs from the moment that the API takes the lock, so Octavia's own work is part of it.

    For a load balancer that comes with listeners, Octavia's flow adds one update of the amphorae, as for one write.
    """
    from octavia.api.v2.controllers.load_balancer import LoadBalancersController
    from octavia.common import constants
    from octavia.db.repositories import LoadBalancerRepository, Repositories

    locked_until: dict[str, float] = {}
    create = Repositories.create_load_balancer_and_vip
    populate = LoadBalancersController._graph_create
    lock = LoadBalancerRepository.test_and_set_provisioning_status
    update = LoadBalancerRepository.update

    def timed_create(*args: Any, **kwargs: Any) -> Any:
        balancer = create(*args, **kwargs)
        locked_until[balancer.id] = time.monotonic() + _seconds("create")
        return balancer

    def timed_populate(self: Any, session: Any, lock_session: Any, balancer: Any, *args: Any) -> Any:
        locked_until[balancer.id] += _seconds("write")
        return populate(self, session, lock_session, balancer, *args)

    def timed_lock(self: Any, session: Any, id: str, *args: Any, **kwargs: Any) -> bool:
        locked: bool = lock(self, session, id, *args, **kwargs)
        if locked:
            locked_until[id] = time.monotonic() + _seconds("write")
        return locked

    def held_update(self: Any, session: Any, id: str, **columns: Any) -> None:
        if columns.get("provisioning_status") == constants.ACTIVE:
            time.sleep(max(0, locked_until.pop(id, 0) - time.monotonic()))
        update(self, session, id, **columns)

    Repositories.create_load_balancer_and_vip = timed_create
    LoadBalancersController._graph_create = timed_populate
    LoadBalancerRepository.test_and_set_provisioning_status = timed_lock
    LoadBalancerRepository.update = held_update
