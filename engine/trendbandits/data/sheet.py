"""A table from a file or a DataFrame: its first rows as text, and any columns piece by piece."""

import csv
import io
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from trendbandits.data import cells, workbook
from trendbandits.data.separator import SPACES, separator_of

if TYPE_CHECKING:
    import pandas as pd

Source = Any  # a path, bytes, an open file, a DataFrame or a Series

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_SAMPLE_BYTES = 1_000_000
_TOP_ROWS = 1_000
_MAX_COLUMNS = 10_000
_PIECE_CELLS = 2_000_000


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Sheet:
    top: tuple[Row, ...]  # the first rows that are not blank, equally wide
    separator: str
    # Frames with these columns, or all for None. Their index is the line's number.
    pieces: Callable[[Sequence[int] | None], Iterator["pd.DataFrame"]]
    has_headings: bool | None = None  # None: a file does not say
    title: str = ""  # of a workbook's sheet

    @property
    def width(self) -> int:
        return len(self.top[0].cells)


def open_sheet(source: Source, separator: str | None = None) -> Sheet:
    """The table in a text or a DataFrame, or a workbook's first visible one."""
    return next(open_sheets(source, separator))


def open_sheets(source: Source, separator: str | None = None) -> Iterator[Sheet]:
    """One table or more. Raises ValueError if there is none."""
    import pandas as pd

    if isinstance(source, pd.DataFrame | pd.Series):
        yield _from_frame(pd.DataFrame(source))
        return
    if hasattr(source, "read"):
        content = source.read()
        source = content.encode() if isinstance(content, str) else content
    if not isinstance(source, bytes | str | os.PathLike):
        raise ValueError("file: should be a path, an open file or a DataFrame")
    if not isinstance(source, bytes) and not Path(source).is_file():
        source = Path(source).read_bytes()  # a pipe can be read only once
    with _opened(source) as file:
        sample = file.read(_SAMPLE_BYTES)
    if sample.startswith(b"PK\x03\x04"):
        yield from _from_workbook(source)
    else:
        yield _from_text(source, sample, separator)


def in_memory(frame: "pd.DataFrame") -> Sheet:
    """`frame` has the columns 0, 1, … and line numbers as its index."""
    return Sheet(_filled_rows(frame.head(_TOP_ROWS)), ",", partial(_slices, frame))


def _opened(source: Source) -> IO[bytes]:
    return io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb")


def _slices(frame: "pd.DataFrame", columns: Sequence[int] | None) -> Iterator["pd.DataFrame"]:
    chosen = frame if columns is None else frame[list(columns)]
    for first in range(0, len(frame), _PIECE_CELLS):
        yield chosen.iloc[first : first + _PIECE_CELLS]


def _rows(frame: "pd.DataFrame") -> list[Row]:
    values = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    texts = [tuple(cells.tidy(value) for value in row) for row in values]
    return [Row(line, row) for line, row in zip(frame.index, texts, strict=True) if any(row)]


def _filled_rows(frame: "pd.DataFrame") -> tuple[Row, ...]:
    rows = _rows(frame)
    if not rows:
        raise ValueError("file: it is empty")
    return tuple(rows)


def _from_frame(frame: "pd.DataFrame") -> Sheet:
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    headings = Row(1, tuple(cells.tidy(name) for name in frame.columns))
    body = frame.set_axis(range(frame.shape[1]), axis=1).set_axis(range(2, len(frame) + 2))
    sheet = in_memory(body)
    return replace(sheet, top=(headings, *sheet.top), has_headings=True)


def _from_workbook(source: Source) -> Iterator[Sheet]:
    found = False
    with _opened(source) as file:
        for title, frame in workbook.worksheets(file):
            if _rows(frame.head(_TOP_ROWS)):
                found = True
                yield replace(in_memory(frame), title=cells.tidy(title))
    if not found:
        raise ValueError("file: it is empty")


def _from_text(source: Source, sample: bytes, separator: str | None) -> Sheet:
    import pandas as pd

    encoding, lines = _decoded(sample)
    mark = separator or separator_of([line.rstrip("\n") for line in lines])
    rows = csv.reader(lines, delimiter=" " if mark == SPACES else mark, skipinitialspace=True)
    with _plain_faults():
        # pandas would go by the first line, which may be a title.
        width = max((len(row) for row in rows), default=0) or 1
    if width > _MAX_COLUMNS:
        raise ValueError(f"file: {width:,} columns are too many; the values should run downwards")
    read_csv = partial(
        pd.read_csv,
        sep=mark,
        encoding=encoding,
        encoding_errors="backslashreplace",
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        index_col=False,
        low_memory=False,
        skipinitialspace=True,
    )

    def pieces(columns: Sequence[int] | None) -> Iterator["pd.DataFrame"]:
        size = max(_TOP_ROWS, _PIECE_CELLS // width)
        names = range(width if columns is None else max(columns) + 1)
        with _plain_faults(), _opened(source) as file:
            try:
                for piece in read_csv(file, names=names, usecols=columns, chunksize=size):
                    yield piece.set_axis(piece.index + 1)
            except pd.errors.ParserError as error:
                # Before version 3, pandas fails on a last piece that has only blank lines.
                if not re.search(r"Too many columns .* found [01]$", str(error)):
                    raise

    with _plain_faults(), _opened(source) as file:
        top = read_csv(file, names=range(width), nrows=_TOP_ROWS)
    found = _filled_rows(top.set_axis(top.index + 1))
    used = max(k + 1 for row in found for k, cell in enumerate(row.cells) if cell)
    if mark == SPACES:  # NumPy writes its headings after a #
        found = tuple(Row(n, (*row[1:], "") if row[0] == "#" else row) for n, row in found)
    return Sheet(tuple(Row(line, row[:used]) for line, row in found), mark, pieces)


def _decoded(sample: bytes) -> tuple[str, list[str]]:
    """The encoding, and the first lines."""
    from charset_normalizer import from_bytes

    if len(sample) == _SAMPLE_BYTES:
        sample = sample[: sample.rfind(b"\n")]  # not in the middle of a letter
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10)
    # They come best first, but a few words of valid UTF-8 can rank below a misreading of them.
    decoded = min(matches, key=lambda m: m.encoding != "utf_8" or "\0" in str(m), default=None)
    if decoded is None or "\0" in str(decoded):
        raise ValueError(workbook.NOT_A_TABLE)
    encoding = "utf-8-sig" if decoded.encoding == "utf_8" else decoded.encoding
    return encoding, io.StringIO(str(decoded), newline=None).readlines()[:_TOP_ROWS]


@contextmanager
def _plain_faults() -> Iterator[None]:
    from pandas.errors import EmptyDataError, ParserError

    try:
        yield
    except EmptyDataError:
        raise ValueError("file: it is empty") from None
    except (ParserError, csv.Error) as error:
        if long := re.search(r"in line (\d+)", str(error)):
            raise ValueError(f"line {long[1]}: it has more cells than the lines above") from None
        raise ValueError("file: a cell never ends; is a closing quote missing?") from None
