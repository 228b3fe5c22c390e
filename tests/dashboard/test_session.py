"""What is posted to a page reaches its browser, whatever else its socket is doing."""

import asyncio
import json
import re
import time
from contextlib import asynccontextmanager
from itertools import product

from panel.io.server import get_server
from tornado.httpclient import AsyncHTTPClient
from tornado.ioloop import IOLoop
from tornado.websocket import websocket_connect

from trendbandits_app.forms.form import Form
from trendbandits_app.session import poster

PATIENCE = 10  # seconds
READY = {
    "kind": "MessageSent",
    "msg_type": "bokeh_event",
    "msg_data": {"type": "event", "name": "document_ready", "values": {"type": "map"}},
}


class Page:
    """Both ends of a page that has one form."""

    def build(self):
        self.form = Form()
        self.post = poster()
        return self.form

    async def connect(self, port):
        reply = await AsyncHTTPClient().fetch(f"http://127.0.0.1:{port}/")
        token = re.findall(r'"token": ?"([^"]+)"', reply.body.decode())[0]
        address = f"ws://127.0.0.1:{port}/ws"
        self.socket = await websocket_connect(address, subprotocols=["bokeh", token])
        self.socket.protocol.set_nodelay(True)
        await self.receives("ACK")
        self.send("PULL-DOC-REQ", {})
        await self.receives("PULL-DOC-REPLY")
        self.send("PATCH-DOC", {"events": [READY]})
        await self.receives('"OK"')

    def send(self, kind, content):
        for part in {"msgid": "0", "msgtype": kind}, {}, content:
            self.socket.write_message(json.dumps(part))

    def show(self, words):
        self.post(lambda: self.form.param.update(tree=words))

    async def receives(self, words):
        async with asyncio.timeout(PATIENCE):
            while words not in await self.socket.read_message():
                pass


@asynccontextmanager
async def opened_page():
    page = Page()
    server = get_server(lambda: page.build(), address="127.0.0.1", port=0, loop=IOLoop.current())
    try:
        server.start()
        await page.connect(server.port)
        yield page
        page.socket.close()
    finally:
        server.stop()


async def turns_of_the_loop(count):
    for _ in range(count):
        await asyncio.sleep(0)


def test_the_last_change_arrives_while_the_browsers_messages_are_being_answered():
    """Panel's own queue for a busy socket drops a change that comes just as the queue empties."""

    async def visit():
        async with opened_page() as page:
            for before, between in product(range(12), range(12)):
                page.send("PATCH-DOC", {"events": []})
                await turns_of_the_loop(before)
                page.show(f"first ({before}, {between})")
                await turns_of_the_loop(20)
                time.sleep(0.011)  # the queue's next try is now due
                await turns_of_the_loop(between)
                page.show(f"last ({before}, {between})")
                await page.receives(f"last ({before}, {between})")

    asyncio.run(visit())
