"""A table from a file or a DataFrame: its first rows as text, and any columns piece by piece."""

import csv
import io
import os
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np

from trendbandits.data import cells
from trendbandits.data.separator import SPACES, separator_of

if TYPE_CHECKING:
    import pandas as pd

Source = Any  # a path, bytes, an open file, a DataFrame or a Series

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_SAMPLE_BYTES = 1_000_000
_TOP_ROWS = 1_000
_MAX_COLUMNS = 10_000
_PIECE_CELLS = 2_000_000
_MAX_WORKBOOK_BYTES, _MAX_WORKBOOK_CELLS = 300e6, 2e7  # unpacked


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

    @property
    def width(self) -> int:
        return len(self.top[0].cells)


def open_sheet(source: Source, separator: str | None = None) -> Sheet:
    import pandas as pd

    if isinstance(source, pd.DataFrame | pd.Series):
        return _from_frame(pd.DataFrame(source))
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
        return in_memory(_workbook(source))
    return _from_text(source, sample, separator)


def in_memory(frame: "pd.DataFrame") -> Sheet:
    """`frame` has the columns 0, 1, … and line numbers as its index."""
    return Sheet(_rows(frame.head(_TOP_ROWS)), ",", partial(_slices, frame))


def distinct(column: "pd.Series") -> tuple[np.ndarray, list[str]]:
    """The column's different texts, and which of them each row has. Each is then read once."""
    codes, values = column.factorize()
    return codes, [*map(cells.tidy, values), ""]  # a missing value has the code -1


def _opened(source: Source) -> IO[bytes]:
    return io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb")


def _slices(frame: "pd.DataFrame", columns: Sequence[int] | None) -> Iterator["pd.DataFrame"]:
    chosen = frame if columns is None else frame[list(columns)]
    for first in range(0, len(frame), _PIECE_CELLS):
        yield chosen.iloc[first : first + _PIECE_CELLS]


def _rows(frame: "pd.DataFrame") -> tuple[Row, ...]:
    texts = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    rows = (Row(n, tuple(map(cells.tidy, row))) for n, row in zip(frame.index, texts, strict=True))
    if not (found := tuple(row for row in rows if row.filled)):
        raise ValueError("file: it is empty")
    return found


def _from_frame(frame: "pd.DataFrame") -> Sheet:
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    names = Row(1, tuple(map(cells.tidy, frame.columns)))
    body = frame.set_axis(range(frame.shape[1]), axis=1).set_axis(range(2, len(frame) + 2))
    sheet = in_memory(body)
    return Sheet((names, *sheet.top), sheet.separator, sheet.pieces, has_headings=True)


def _workbook(source: Source) -> "pd.DataFrame":
    """The first worksheet. Not by `read_excel`, which fills in every cell up to a stray one."""
    import openpyxl
    import pandas as pd

    rows, width = {}, 0
    try:
        with _opened(source) as file:
            size = sum(part.file_size for part in zipfile.ZipFile(file).infolist())
            if size <= _MAX_WORKBOOK_BYTES:
                sheet = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets[0]
                sheet.reset_dimensions()
                for line, row in enumerate(sheet.values, start=1):
                    if any(cell is not None for cell in row):
                        rows[line], width = row, max(width, len(row))
                    if width * len(rows) > _MAX_WORKBOOK_CELLS:
                        break
    except Exception:  # openpyxl passes on whatever its parsers raise
        raise ValueError("file: not a table; give text such as CSV, or an .xlsx workbook") from None
    if size > _MAX_WORKBOOK_BYTES or width * len(rows) > _MAX_WORKBOOK_CELLS:
        raise ValueError("file: this workbook is too large; save it as CSV")
    return pd.DataFrame(list(rows.values()), index=list(rows), dtype=object)


def _from_text(source: Source, sample: bytes, separator: str | None) -> Sheet:
    import pandas as pd
    from charset_normalizer import from_bytes

    if len(sample) == _SAMPLE_BYTES:
        sample = sample[: sample.rfind(b"\n")]  # not in the middle of a letter
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10)
    # They come best first, but a few words of valid UTF-8 can rank below a misreading of them.
    decoded = min(matches, key=lambda m: m.encoding != "utf_8" or "\0" in str(m), default=None)
    if decoded is None or "\0" in str(decoded):
        raise ValueError("file: not a table; give text such as CSV, or an .xlsx workbook")
    lines = io.StringIO(str(decoded), newline=None).readlines()[:_TOP_ROWS]
    mark = separator or separator_of([line.rstrip("\n") for line in lines])
    rows = csv.reader(lines, delimiter=" " if mark == SPACES else mark, skipinitialspace=True)
    with _plain_faults():
        width = max([1, *map(len, rows)])  # pandas would go by the first line, which may be a title
    if width > _MAX_COLUMNS:
        raise ValueError(f"file: {width:,} columns are too many; the values should run downwards")
    options = {
        "sep": mark,
        "names": range(width),
        "encoding": "utf-8-sig" if decoded.encoding == "utf_8" else decoded.encoding,
        "encoding_errors": "backslashreplace",
        "dtype": object,
        **dict.fromkeys(("na_filter", "skip_blank_lines", "index_col", "low_memory"), False),
        "skipinitialspace": True,
    }

    def pieces(columns: Sequence[int] | None) -> Iterator["pd.DataFrame"]:
        size = max(_TOP_ROWS, _PIECE_CELLS // width)
        named = options | ({} if columns is None else {"names": range(max(columns) + 1)})
        with _plain_faults(), _opened(source) as file:
            try:
                for piece in pd.read_csv(file, usecols=columns, chunksize=size, **named):
                    yield piece.set_axis(piece.index + 1)
            except pd.errors.ParserError as error:
                # Before version 3, pandas fails on a last piece that has only blank lines.
                if not re.search(r"Too many columns .* found [01]$", str(error)):
                    raise

    with _plain_faults(), _opened(source) as file:
        top = pd.read_csv(file, nrows=_TOP_ROWS, **options)
    found = _rows(top.set_axis(top.index + 1))
    used = max(k + 1 for row in found for k, cell in enumerate(row.cells) if cell)
    if mark == SPACES:  # NumPy writes its headings after a #
        found = tuple(Row(n, (*row[1:], "") if row[0] == "#" else row) for n, row in found)
    return Sheet(tuple(Row(n, row[:used]) for n, row in found), mark, pieces)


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
