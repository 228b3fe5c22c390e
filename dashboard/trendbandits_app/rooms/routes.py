"""The student's page and its messages. `panel serve --plugins` mounts `ROUTES`.

A student has no Bokeh session. Each request stands alone, so any process can answer it.
"""

from base64 import b64encode
from hashlib import sha256
from http import HTTPStatus
from typing import Any

from pydantic import ValidationError
from tornado.web import RequestHandler, stream_request_body

from trendbandits.rooms.faults import FileFault
from trendbandits.rooms.room import NoRoom
from trendbandits.rooms.student import Student, TooFast
from trendbandits_app.frame.buttons import LOGO
from trendbandits_app.frame.look import TOKENS
from trendbandits_app.rooms import storage
from trendbandits_app.rooms.hosting import source
from trendbandits_app.rooms.messages import Message, answer

_LONGEST_MESSAGE = 2_000  # bytes
_OWN_SCRIPTS = source("student_line.js") + source("student_summary.js") + source("student.js")
# The braces keep the page's names apart from those of the board, which it shares with Play.
_SCRIPT = source("../views/play/board.js") + "\n{\n" + _OWN_SCRIPTS + "}\n"
_PAGE = source("student.html").format(
    logo=LOGO,
    style=TOKENS + source("student.css"),
    board_style=source("../views/play/board.css"),
    script=_SCRIPT,
)
_SCRIPT_HASH = b64encode(sha256(_SCRIPT.encode()).digest()).decode()
_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; connect-src 'self'; "
    f"script-src 'sha256-{_SCRIPT_HASH}'"
)


@stream_request_body  # or Tornado would buffer up to 100 MB before the handler could refuse it
class StudentHandler(RequestHandler):
    """Every refusal is JSON, with words for the student under `refusal`."""

    def check_xsrf_cookie(self) -> None:
        """No cookie says who is asking, so another site has nothing to borrow."""

    def prepare(self) -> None:
        self._body = b""
        announced = self.request.headers.get("Content-Length", "")
        if announced.isdecimal():
            self._check_size(int(announced))

    def data_received(self, chunk: bytes) -> None:
        self._body += chunk
        self._check_size(len(self._body))

    def get(self, _code: str) -> None:
        self.set_header("Content-Security-Policy", _POLICY)
        self.write(_PAGE)

    async def post(self, code: str) -> None:
        try:
            message = Message.model_validate_json(self._body)
        except ValidationError:
            self._refuse(HTTPStatus.BAD_REQUEST, "The message was not understood. Reload the page.")
            return
        try:
            self.write(await answer(Student(storage.DATABASE, code, message.token), message))
        except FileFault as fault:
            self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, f"{fault.summary} Tell the lecturer.")
        except NoRoom as error:
            self._refuse(HTTPStatus.NOT_FOUND, str(error))
        except TooFast as error:
            self._refuse(HTTPStatus.TOO_MANY_REQUESTS, str(error))
        except ValueError as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error))

    def write_error(self, status_code: int, **_: Any) -> None:
        self._refuse(status_code, "The server could not answer, and its log says why.")

    def _check_size(self, size: int) -> None:
        if size > _LONGEST_MESSAGE:
            why = f"A message has at most {_LONGEST_MESSAGE:,} bytes."
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, why)

    def _refuse(self, status: int, why: str) -> None:
        """Answer at once. Tornado then closes a connection whose body it has not read."""
        self.set_status(status)
        self.finish({"refusal": why})


ROUTES = [(r"/r/(\w+)/?", StudentHandler)]
