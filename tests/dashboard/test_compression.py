import asyncio
import gzip
from socket import SO_SNDBUF, SOL_SOCKET
from unittest import mock

import numpy as np
from tornado.httpclient import AsyncHTTPClient
from tornado.httpserver import HTTPServer
from tornado.testing import bind_unused_port
from tornado.web import Application, StaticFileHandler

from trendbandits_app.compression import RememberingGzip


def test_a_script_is_compressed_for_its_first_visitor_only(tmp_path):
    script = np.random.default_rng(0).bytes(100_000).hex().encode()  # several of Tornado's chunks
    (tmp_path / "page.js").write_bytes(script)

    async def visits():
        socket, port = bind_unused_port()
        server = HTTPServer(Application(static_path=str(tmp_path), transforms=[RememberingGzip]))
        server.add_socket(socket)

        def fetch(encoding):
            address = f"http://127.0.0.1:{port}/static/page.js"
            headers = {"Accept-Encoding": encoding}
            return AsyncHTTPClient().fetch(address, headers=headers, decompress_response=False)

        first = await fetch("gzip")
        with mock.patch.object(gzip, "GzipFile", side_effect=AssertionError("compressed again")):
            second = await fetch("gzip")
            plain = await fetch("identity")
        server.stop()
        return first, second, plain

    first, second, plain = asyncio.run(visits())
    assert gzip.decompress(first.body) == gzip.decompress(second.body) == plain.body == script
    assert second.headers["Content-Encoding"] == "gzip"
    assert second.headers["Vary"] == "Accept-Encoding"


def test_a_visitor_who_hangs_up_midway_leaves_the_script_whole_for_the_next(tmp_path):
    script = np.random.default_rng(1).bytes(1_000_000).hex().encode()
    (tmp_path / "page.js").write_bytes(script)

    async def visits():
        given_up = asyncio.Event()

        class Files(StaticFileHandler):
            def on_finish(self):
                given_up.set()

        files = {"static_path": str(tmp_path), "static_handler_class": Files}
        socket, port = bind_unused_port()
        socket.setsockopt(SOL_SOCKET, SO_SNDBUF, 65_536)  # or the system would take all at once
        server = HTTPServer(Application(**files, transforms=[RememberingGzip]))
        server.add_socket(socket)

        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(b"GET /static/page.js HTTP/1.1\r\nHost: a\r\nAccept-Encoding: gzip\r\n\r\n")
        await reader.readline()
        writer.transport.abort()
        await given_up.wait()
        reply = await AsyncHTTPClient().fetch(f"http://127.0.0.1:{port}/static/page.js")
        server.stop()
        return reply.body

    assert len(asyncio.run(visits())) == len(script)
