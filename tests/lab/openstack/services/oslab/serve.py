"""Runs one service as a single process: `python3 -m oslab.serve SERVICE PORT --config-file FILE...`.

Debian's library packages have no launchers, so these use Zed's internals. Imports are local because each process
loads one service, and some services must patch the standard library before anything else is imported.
"""

import gc
import sys

from oslab import delays, orm
from oslab.wsgi import serve_green, serve_threads

COMPUTE_HOSTS = 3


def _config_files() -> list[str]:
    return sys.argv[2::2]


def keystone(port: int) -> None:
    from keystone.server.flask import core

    files = _config_files()
    del sys.argv[1:]
    serve_threads(core.initialize_application(name="public", config_files=files), port)


def placement(port: int) -> None:
    from placement import wsgi

    wsgi._get_config_files = _config_files
    serve_threads(wsgi.init_application(), port)


def glance(port: int) -> None:
    __import__("glance.cmd.api")  # Patches the standard library and registers options.
    import glance_store
    from glance import async_, notifier
    from glance.common import config, wsgi
    from oslo_config import cfg
    from oslo_log import log

    config.parse_args()
    config.set_config_defaults()
    log.setup(cfg.CONF, "glance")
    notifier.set_defaults()
    async_.set_threadpool_model("eventlet")
    glance_store.register_store_opts(cfg.CONF, reserved_stores=wsgi.RESERVED_STORES)
    glance_store.create_multi_stores(cfg.CONF, reserved_stores=wsgi.RESERVED_STORES)
    glance_store.verify_store()
    serve_green(config.load_paste_app("glance-api"), port)


def neutron(port: int) -> None:
    __import__("neutron.cmd.eventlet")  # Patches the standard library.
    orm.economise()
    from neutron import server
    from neutron.common import config

    server.boot_server(lambda: serve_green(config.load_paste_app("neutron"), port))


def nova(port: int) -> None:
    """The API, conductor, scheduler and computes share a process, because fake:// messaging spans only one."""
    __import__("nova.monkey_patch")
    from nova import conf, config, context, objects, service
    from nova.api import wsgi
    from oslo_log import log

    config.parse_args(sys.argv)
    log.setup(conf.CONF, "nova")
    objects.register_all()
    from nova.objects import host_mapping

    parts = [("conductor", "oslab"), ("scheduler", "oslab"), *(("compute", f"fake{i}") for i in range(COMPUTE_HOSTS))]
    for topic, host in parts:
        service.Service.create(host=host, binary=f"nova-{topic}", topic=topic).start()
    host_mapping.discover_hosts(context.get_admin_context())
    serve_green(wsgi.Loader().load_app("osapi_compute"), port)


def cinder(port: int) -> None:
    """The API, scheduler and volume service share a process, as Nova's parts do."""
    __import__("cinder.cmd.api")  # Patches the standard library and registers options.
    from cinder import coordination, objects, rpc, service
    from oslo_config import cfg
    from oslo_log import log
    from oslo_service import wsgi

    objects.register_all()
    cfg.CONF(sys.argv[1:], project="cinder")
    log.setup(cfg.CONF, "cinder")
    rpc.init(cfg.CONF)
    coordination.COORDINATOR.start()
    service.Service.create(binary="cinder-scheduler").start()
    service.Service.create(host="oslab@empty", service_name="empty", binary="cinder-volume").start()
    serve_green(wsgi.Loader(cfg.CONF).load_app("osapi_volume"), port)


def octavia(port: int) -> None:
    """The API and the worker share a process, as Nova's parts do."""
    orm.economise()
    from octavia.api import app
    from oslo_config import cfg

    from oslab import ovn

    ovn.install()
    application = app.setup_app(argv=sys.argv)
    from octavia.controller.queue.v2 import consumer

    from oslab import flows

    flows.mend()
    delays.slow_down_octavia()
    consumer.ConsumerService(0, cfg.CONF).run()
    serve_threads(application, port)


def main() -> None:
    name, port = sys.argv[1:3]
    del sys.argv[1:3]
    gc.disable()  # Until the service has loaded.
    launchers = (keystone, placement, glance, neutron, nova, cinder, octavia)
    {launcher.__name__: launcher for launcher in launchers}[name](int(port))


if __name__ == "__main__":
    main()
