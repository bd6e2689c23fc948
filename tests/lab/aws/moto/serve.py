"""Serves moto on a Unix socket, with the lab's corrections. Usage: serve.py SOCKET"""

import logging
import sys

import corrections
import refusals
from moto.moto_server.werkzeug_app import (
    DomainDispatcherApplication,
    create_backend_app,
)
from werkzeug.serving import run_simple

if __name__ == "__main__":
    corrections.install()
    refusals.install()
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    run_simple("unix://" + sys.argv[1], 0, DomainDispatcherApplication(create_backend_app))
