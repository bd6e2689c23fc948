"""The ML2 mechanism driver for a cloud without agents."""

from typing import Any

from neutron_lib.plugins.ml2 import api


class BindEverything(api.MechanismDriver):
    """Binds every port and reports it ACTIVE; the fabric does the wiring."""

    connectivity = "l2"

    def initialize(self) -> None:
        pass

    def bind_port(self, context: Any) -> None:
        segment = context.segments_to_bind[0]
        context.set_binding(segment[api.ID], "ovs", {"port_filter": True}, status="ACTIVE")
