"""What this server offers to rooms: their routes, and an address that phones reach."""

import socket
import sys
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import psutil

PLUGIN = "trendbandits_app.rooms.routes"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def source(name: str) -> str:
    """The text of a script, a style or a page, by its path from this folder."""
    return Path(__file__).parent.joinpath(name).read_text("utf-8")


def require_routes() -> None:
    """Refuse unless this server has the students' page. Only such a server imports its module."""
    if PLUGIN not in sys.modules:
        raise ValueError(f"Rooms need trendbandits serve, or panel serve with --plugins {PLUGIN}")


def student_addresses(page: str, code: str) -> list[str]:
    """The addresses at which students may reach the room, with the likeliest first.

    `page` is where the lecturer's browser has the dashboard.
    """
    address = urlsplit(urljoin(page, f"r/{code}"))
    hosts = []
    if is_local(page) and _listens_everywhere(address.port):
        hosts = _network_hosts()
    if not hosts:
        return [address.geturl()]
    return [address._replace(netloc=f"{host}:{address.port}").geturl() for host in hosts]


def is_local(address: str) -> bool:
    return urlsplit(address).hostname in _LOOPBACK


def _network_hosts() -> list[str]:
    """This machine's IPv4 addresses on its networks."""
    entries = [entry for card in psutil.net_if_addrs().values() for entry in card]
    hosts = [entry.address for entry in entries if entry.family == socket.AF_INET]
    return [host for host in hosts if host not in _LOOPBACK]


def _listens_everywhere(port: int | None) -> bool:
    sockets = psutil.Process().net_connections("tcp4")
    listening = [each.laddr for each in sockets if each.status == psutil.CONN_LISTEN]
    return ("0.0.0.0", port) in listening
