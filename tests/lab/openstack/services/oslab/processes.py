"""Runs a site's programs, each with a log of its own."""

import socket
import subprocess
import sys
import time
from pathlib import Path

from oslab.site import SOURCE, Service, Site

START_TIMEOUT_SECONDS = 600


class Processes:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._running: dict[str, subprocess.Popen[bytes]] = {}
        self._environment = {
            "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
            "LANG": "C.UTF-8",
            "HOME": str(site.root / "run"),
            "TMPDIR": str(site.root / "run"),
            "PYTHONPATH": str(SOURCE),
            "PYTHONWARNINGS": "ignore",
            "PYTHONDONTWRITEBYTECODE": "1",
            "EVENTLET_NO_GREENDNS": "yes",
            "OPENBLAS_NUM_THREADS": "1",
            "OSLAB_WRITES": str(site.root / "writes.log"),
        }

    def run(self, name: str, *argv: str | Path) -> None:
        """Runs a command to its end."""
        if self._popen(name, *argv).wait() != 0:
            raise RuntimeError(self._failure(name))

    def start(self, name: str, *argv: str | Path) -> None:
        self._running[name] = self._popen(name, *argv)

    def manage(self, service: Service, module: str, *args: str) -> None:
        """Runs one of a service's management commands."""
        program = f"import sys, {module} as command; sys.exit(command.main())"
        self.run(f"setup-{service.label}", sys.executable, "-c", program, *self._site.config_flags(service), *args)

    def serve(self, *services: Service) -> None:
        """Starts services side by side and waits until all of them listen."""
        for service in services:
            arguments = [service.name, str(service.port), *self._site.config_flags(service)]
            self.start(service.label, sys.executable, "-m", "oslab.serve", *arguments)
        for service in services:
            self.wait_for(socket.AF_INET, ("127.0.0.1", service.port))

    def wait_for(self, family: socket.AddressFamily, address: str | tuple[str, int]) -> None:
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            with socket.socket(family) as probe:
                if probe.connect_ex(address) == 0:
                    return
            for name, process in self._running.items():
                if process.poll() is not None:
                    raise RuntimeError(self._failure(name))
            time.sleep(0.2)
        raise RuntimeError(f"nothing listens on {address}")

    def stop(self) -> None:
        """Stops in reverse order, so that MariaDB goes last and leaves its files clean."""
        for process in reversed(self._running.values()):
            process.terminate()
            try:
                process.wait(60)
            except subprocess.TimeoutExpired:
                process.kill()

    def _log(self, name: str) -> Path:
        return self._site.root / f"log/{name}.log"

    def _failure(self, name: str) -> str:
        return f"{name} failed:\n{self._log(name).read_text(errors='replace')[-3000:]}"

    def _popen(self, name: str, *argv: str | Path) -> "subprocess.Popen[bytes]":
        with self._log(name).open("a") as log:
            return subprocess.Popen(
                argv,
                env=self._environment,
                cwd=self._site.root,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # Linux shares a busy processor between sessions, and each machine has its own.
                start_new_session=True,
            )
