"""Keeps a load balancer locked for as long as delays.json in the site's root says, if that file exists."""

import json
import time
from pathlib import Path
from typing import Any

SETTINGS = Path("delays.json")


def _deadline(name: str) -> float:
    seconds: float = json.loads(SETTINGS.read_text())[name] if SETTINGS.exists() else 0
    return time.monotonic() + seconds


def slow_down_octavia() -> None:
    """A delay runs from the moment that the API takes the lock, so Octavia's own work is part of it."""
    from octavia.common import constants
    from octavia.db.repositories import LoadBalancerRepository, Repositories

    locked_until: dict[str, float] = {}
    create = Repositories.create_load_balancer_and_vip
    lock = LoadBalancerRepository.test_and_set_provisioning_status
    update = LoadBalancerRepository.update

    def timed_create(*args: Any, **kwargs: Any) -> Any:
        balancer = create(*args, **kwargs)
        locked_until[balancer.id] = _deadline("create")
        return balancer

    def timed_lock(self: Any, session: Any, id: str, *args: Any, **kwargs: Any) -> bool:
        locked: bool = lock(self, session, id, *args, **kwargs)
        if locked:
            locked_until[id] = _deadline("write")
        return locked

    def held_update(self: Any, session: Any, id: str, **columns: Any) -> None:
        if columns.get("provisioning_status") == constants.ACTIVE:
            time.sleep(max(0, locked_until.pop(id, 0) - time.monotonic()))
        update(self, session, id, **columns)

    Repositories.create_load_balancer_and_vip = timed_create
    LoadBalancerRepository.test_and_set_provisioning_status = timed_lock
    LoadBalancerRepository.update = held_update
