"""The sheets and files that make one log, and the roles of each one's columns."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import PurePath
from typing import NamedTuple

from trendbandits.data import cells, log_roles
from trendbandits.data.layout import Layout
from trendbandits.data.log_roles import Named
from trendbandits.data.sheet import Sheet, Source, open_sheets


class Table(NamedTuple):
    """One sheet of a workbook, or all of another file."""

    sheet: Sheet
    file: str
    one_of_several_files: bool
    one_of_several_sheets: bool

    @property
    def own_name(self) -> str:
        """What its arm is called, if no column says."""
        if self.one_of_several_sheets or not self.one_of_several_files:
            return self.sheet.title
        return PurePath(self.file).stem or self.file

    @property
    def called(self) -> str:
        """How a message about it begins. Empty if it is the only one."""
        file = f"{self.file}, " if self.one_of_several_files else ""
        if self.one_of_several_sheets:
            return f"{file}sheet {cells.quoted(self.sheet.title)}, "
        return file


@contextmanager
def faults_in(called: str) -> Iterator[None]:
    """Adds the file or sheet to a message."""
    try:
        yield
    except ValueError as error:
        if not called:
            raise
        if str(error).startswith("line "):
            raise ValueError(f"{called}{error}") from None
        raise ValueError(f"{called.rstrip(', ')}: {str(error).removeprefix('file: ')}") from None


def open_tables(sources: Source | Sequence[Source] | Mapping[str, Source]) -> list[Table]:
    if isinstance(sources, Mapping):
        files = [(cells.tidy(name), source) for name, source in sources.items()]
    elif isinstance(sources, list | tuple):
        files = [(_name_of(source) or f"Arm {k}", source) for k, source in enumerate(sources, 1)]
    else:
        files = [("", sources)]
    if not files:
        raise ValueError("file: give at least one")
    tables = []
    for name, source in files:
        with faults_in(f"{name}, " if len(files) > 1 else ""):
            sheets = list(open_sheets(source))
        tables += [Table(sheet, name, len(files) > 1, len(sheets) > 1) for sheet in sheets]
    return tables


def _name_of(source: Source) -> str:
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return PurePath(path).name if isinstance(path, str | os.PathLike) else ""


def leading(tables: Sequence[Table], named: Named, headed: bool | None) -> tuple[Table, Layout]:
    """The table whose roles the others follow: the first, unless it is a workbook's cover sheet."""
    several = len(tables) > 1
    for table in tables:
        if not table.one_of_several_sheets:
            break
        try:
            layout = log_roles.suggest(table.sheet, named, headed, one_of_several=True)
        except ValueError:
            continue
        if not log_roles.incomplete(layout, one_of_several=True):
            return table, layout
    with faults_in(tables[0].called):
        return tables[0], log_roles.suggest(tables[0].sheet, named, headed, one_of_several=several)


def following(table: Table, leader: Layout) -> Layout | None:
    """With the leader's roles. None for a workbook's sheet that holds something else."""
    headed = any(leader.headings)
    named: dict[str, object] = dict.fromkeys(log_roles.ROLES, "")
    for role in filter(None, leader.roles):
        named[role] = [leader.names[k] for k in leader.columns(role)]
    try:
        layout = log_roles.suggest(table.sheet, named, headed, one_of_several=True)
    except ValueError:
        if table.one_of_several_sheets:
            return None
        # Exports of different days may spell a known heading differently.
        layout = log_roles.suggest(table.sheet, {}, None, one_of_several=True)
        if layout.doubt or set(layout.roles) | {""} != set(leader.roles) | {""}:
            raise
    if table.one_of_several_sheets and not headed and "arm" in leader.roles:
        return None  # nothing shows that it is more of the same
    return layout
