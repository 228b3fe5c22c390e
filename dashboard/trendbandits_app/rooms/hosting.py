"""What this server offers to rooms: their file, their routes and an address that phones reach."""

import socket
import sys
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import psutil

from trendbandits.rooms.database import Database

PLUGIN = "trendbandits_app.rooms.routes"
DATABASE = Database()
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def source(name: str) -> str:
    return Path(__file__).parent.joinpath(name).read_text("utf-8")


def require_routes() -> None:
    """Only a server that mounts the routes imports them."""
    if PLUGIN not in sys.modules:
        raise ValueError(f"Rooms need trendbandits serve, or panel serve with --plugins {PLUGIN}")


def student_addresses(page: str, code: str) -> list[str]:
    """The likeliest first. `page` is where the lecturer's browser has the dashboard."""
    address = urlsplit(urljoin(page, f"r/{code}"))
    if not is_local(page) or not _listens_everywhere(address.port):
        return [address.geturl()]
    cards = [entry for card in psutil.net_if_addrs().values() for entry in card]
    hosts = [entry.address for entry in cards if entry.family == socket.AF_INET]
    found = [address._replace(netloc=f"{host}:{address.port}").geturl() for host in hosts]
    return [each for each in found if not is_local(each)] or [address.geturl()]


def is_local(address: str) -> bool:
    return urlsplit(address).hostname in _LOOPBACK


def _listens_everywhere(port: int | None) -> bool:
    sockets = psutil.Process().net_connections("tcp4")
    return any(s.status == psutil.CONN_LISTEN and s.laddr == ("0.0.0.0", port) for s in sockets)
