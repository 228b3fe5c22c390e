"""Compressing the page's scripts once, and not for every visitor."""

import gzip
from typing import ClassVar

from cachetools import LRUCache
from tornado.httputil import HTTPHeaders, HTTPServerRequest
from tornado.web import GZipContentEncoding

_CACHE_BYTES = 16_000_000


class RememberingGzip(GZipContentEncoding):
    """Tornado's compression, which keeps what it has made of each static file.

    The scripts are 3 MB, and compressing them would be the largest part of a first visit's cost.
    """

    _kept: ClassVar[LRUCache[str, bytes]] = LRUCache(_CACHE_BYTES, len)

    def __init__(self, request: HTTPServerRequest) -> None:
        super().__init__(request)
        takes_gzip = "gzip" in request.headers.get("Accept-Encoding", "")
        self._may_keep = takes_gzip and request.method == "GET" and "/static/" in request.path
        self._tag = ""  # of the file's content, while this response is one to keep
        self._file_bytes = 0
        self._sent_whole = False
        self._chunks: list[bytes] = []

    def transform_first_chunk(
        self, status_code: int, headers: HTTPHeaders, chunk: bytes, finishing: bool
    ) -> tuple[int, HTTPHeaders, bytes]:
        is_script = "javascript" in headers.get("Content-Type", "")
        is_whole = status_code == 200 and "Content-Encoding" not in headers
        if self._may_keep and is_script and is_whole:
            self._tag = headers.get("Etag", "")
            self._file_bytes = int(headers.get("Content-Length", -1))
        if self._tag not in self._kept:
            return super().transform_first_chunk(status_code, headers, chunk, finishing)
        compressed = self._kept[self._tag]
        self._sent_whole = True
        headers["Content-Encoding"] = "gzip"
        headers["Content-Length"] = str(len(compressed))
        headers["Vary"] = "Accept-Encoding"
        return status_code, headers, compressed

    def transform_chunk(self, chunk: bytes, finishing: bool) -> bytes:
        if self._sent_whole:
            return b""
        if self._tag:
            self._chunks.append(chunk)
            # A response also finishes when its browser hangs up midway.
            if finishing and sum(map(len, self._chunks)) == self._file_bytes:
                self._kept[self._tag] = gzip.compress(b"".join(self._chunks), self.GZIP_LEVEL)
        return super().transform_chunk(chunk, finishing)
