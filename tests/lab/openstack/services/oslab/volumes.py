"""Cinder's driver for a cloud whose volumes hold no data."""

from typing import Any

from cinder.volume import driver


def _nothing(*args: object, **kwargs: object) -> None:
    pass


class Empty(driver.VolumeDriver):
    check_for_setup_error = create_volume = delete_volume = extend_volume = staticmethod(_nothing)
    create_export = ensure_export = remove_export = terminate_connection = staticmethod(_nothing)

    def clone_image(self, *args: object) -> tuple[None, bool]:
        return None, True

    def initialize_connection(self, *args: object, **kwargs: object) -> dict[str, Any]:
        return {"driver_volume_type": "fake", "data": {}}

    def get_volume_stats(self, refresh: bool = False) -> dict[str, Any]:
        return {
            "volume_backend_name": "empty",
            "vendor_name": "oslab",
            "driver_version": "1",
            "storage_protocol": "fake",
            "total_capacity_gb": 100_000,
            "free_capacity_gb": 100_000,
            "reserved_percentage": 0,
        }
