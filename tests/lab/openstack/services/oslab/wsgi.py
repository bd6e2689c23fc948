"""The two HTTP servers that the services need, and the log of writes that spares the fabric from polling."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterable
from typing import Any

Application = Callable[[dict[str, Any], Any], Iterable[bytes]]


def logging_writes(application: Application, port: int) -> Application:
    """Appends "PORT METHOD PATH" to the file $OSLAB_WRITES once a request that may have changed something is done."""
    log = os.open(os.environ["OSLAB_WRITES"], os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)

    def logged(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        method, path = environ["REQUEST_METHOD"], environ["PATH_INFO"]
        response = application(environ, start_response)
        if method not in ("GET", "HEAD"):
            os.write(log, f"{port} {method} {path}\n".encode())
        return response

    return logged


def serve_threads(application: Application, port: int) -> None:
    import socketserver
    from wsgiref import simple_server

    class Server(socketserver.ThreadingMixIn, simple_server.WSGIServer):
        daemon_threads = True
        request_queue_size = 256

    _loaded()
    simple_server.make_server("127.0.0.1", port, logging_writes(application, port), Server).serve_forever()


def serve_green(application: Application, port: int) -> None:
    import eventlet
    import eventlet.wsgi

    _loaded()
    listener = eventlet.listen(("127.0.0.1", port), backlog=256, reuse_port=False)
    eventlet.wsgi.server(listener, logging_writes(application, port), log=sys.stderr, debug=False)


def _loaded() -> None:
    # The heap is large and long-lived, so collections are costly and find little.
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    # Neutron installs a handler that never exits.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
