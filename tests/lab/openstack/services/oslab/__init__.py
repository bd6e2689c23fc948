"""A throw-away OpenStack control plane: MariaDB and one process for each service, on loopback.

It runs Debian 12's OpenStack Zed libraries under /usr/bin/python3, inside the lab's network namespace.
"""
