import asyncio
import gzip
from unittest import mock

import numpy as np
from tornado.httpclient import AsyncHTTPClient
from tornado.httpserver import HTTPServer
from tornado.testing import bind_unused_port
from tornado.web import Application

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
