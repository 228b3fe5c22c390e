"""`trendbandits serve`: where the engine's package starts the dashboard."""

import os
import re
import socket
from typing import Annotated

import psutil
import typer

from trendbandits.cli import options
from trendbandits.runtime import variables

_LEAST_MEMORY = 0.5e9
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
# Tornado binds :: to IPv6 alone. With no address it listens on both kinds.
_EVERYWHERE = {"0.0.0.0": "0.0.0.0", "::": ""}


def serve(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 5006,
    address: Annotated[
        str,
        typer.Option(help="The address to listen on. With 0.0.0.0 the whole network can connect."),
    ] = "127.0.0.1",
    origins: Annotated[
        list[str] | None,
        typer.Option(
            "--allow-origin",
            metavar="HOST[:PORT]",
            help="Another name that visitors type, such as a proxy's. Repeat for more.",
        ),
    ] = None,
    prefix: Annotated[
        str,
        typer.Option(metavar="PATH", help="Serve under this path, for a proxy that passes it on."),
    ] = "",
    memory_gb: Annotated[
        str | None,
        typer.Option(
            metavar="GB",
            help="The most memory that the server may use. Larger jobs are refused. "
            "Sets TRENDBANDITS_MEMORY_GB.",
        ),
    ] = None,
    upload_mb: Annotated[
        str | None,
        typer.Option(
            metavar="MB",
            help="The largest data file that a visitor may send, 50 unless given. "
            "Sets TRENDBANDITS_UPLOAD_MB.",
        ),
    ] = None,
    max_job_seconds: Annotated[
        str | None,
        typer.Option(
            metavar="SECONDS",
            help="Stop any job that runs longer. Sets TRENDBANDITS_MAX_JOB_SECONDS.",
        ),
    ] = None,
    processes: Annotated[
        int,
        typer.Option(
            min=1, max=64, help="Serve from this many processes, within one memory limit."
        ),
    ] = 1,
    rooms: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Where rooms are kept, ~/.trendbandits/rooms.sqlite unless given. "
            "Sets TRENDBANDITS_ROOMS.",
        ),
    ] = None,
    scheduler: options.Scheduler = None,
    show: Annotated[bool, typer.Option("--show", help="Open a browser.")] = False,
) -> None:
    """Start the dashboard.

    It prints the address to open in a browser, and runs until you press Ctrl+C. There is no login.
    The second example serves a class on the local network.

    \b
    trendbandits serve --show
    trendbandits serve --address 0.0.0.0 --memory-gb 8
    """
    settings = {
        "TRENDBANDITS_MEMORY_GB": memory_gb,
        "TRENDBANDITS_UPLOAD_MB": upload_mb,
        "TRENDBANDITS_SCHEDULER": scheduler,
        "TRENDBANDITS_MAX_JOB_SECONDS": max_job_seconds,
        "TRENDBANDITS_ROOMS": rooms,
    }
    os.environ.update({name: value for name, value in settings.items() if value})
    variables.check()
    if variables.memory_bytes() < _LEAST_MEMORY:
        raise ValueError(f"memory-gb: the server needs at least {_LEAST_MEMORY / 1e9:g}")
    if processes > 1 and not hasattr(os, "fork"):
        raise ValueError("processes: this system can serve from only one")

    from trendbandits_app.server import is_first, listen

    if not re.fullmatch(r"[\w/~.-]*", prefix, re.ASCII):
        raise ValueError("prefix: should be a path such as /bandits")
    prefix = "".join(f"/{part}" for part in prefix.split("/") if part)
    hosts = visible_as(address)
    allowed = _allowed_origins(hosts, origins or [], port)
    try:
        server = listen(_EVERYWHERE.get(address, address), port, allowed, prefix, processes)
    except OSError as error:
        raise ValueError(
            f"cannot listen on {address}, port {port} ({error.strerror}); "
            "choose another --port or --address"
        ) from None
    if is_first():
        announced = hosts[:1] if address in _LOOPBACK else hosts
        for host in announced:
            typer.echo(f"The dashboard is at http://{host}:{port}{prefix}/")
        if show:
            typer.launch(f"http://{hosts[0]}:{port}{prefix}/")
    server.run_until_shutdown()


def _allowed_origins(hosts: list[str], origins: list[str], port: int) -> list[str]:
    """What a page's address may name. An origin without a port may also have this server's."""
    allowed = [f"{host}:{port}" for host in hosts]
    for origin in origins:
        without_scheme = origin.rpartition("//")[2]
        host = without_scheme.partition("/")[0].lower()
        allowed.append(host)
        if ":" not in host:
            allowed.append(f"{host}:{port}")
    return allowed


def visible_as(address: str) -> list[str]:
    """The names under which browsers reach a server that listens on this address."""
    if address not in (*_LOOPBACK, *_EVERYWHERE):
        # Bokeh lets no page connect whose address is an IPv6 number.
        return [(socket.gethostname() if ":" in address else address).lower()]
    hosts = ["localhost", "127.0.0.1"]
    if address in _EVERYWHERE:
        cards = [entry for card in psutil.net_if_addrs().values() for entry in card]
        hosts += [entry.address for entry in cards if entry.family == socket.AF_INET]
        hosts.append(socket.gethostname().lower())
    return list(dict.fromkeys(hosts))
