"""The listening socket."""

import errno
import ipaddress
import socket

from snowdepth.errors import SnowdepthError

BACKLOG = 2048


def listen(host: str, port: int) -> socket.socket:
    """Opened before the slow imports, so that early callers wait and are not refused."""
    host = host.strip("[]")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    both = host == "::" and socket.has_dualstack_ipv6()
    try:
        return socket.create_server(
            (host, port), family=family, backlog=BACKLOG, dualstack_ipv6=both
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SnowdepthError(
                f"Port {port} is in use. Stop what is using it, or choose another with --port."
            ) from error
        raise SnowdepthError(f"Cannot listen on {host} port {port}: {error.strerror}.") from error


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
