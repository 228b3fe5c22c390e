"""Finding installed fonts for the letters that Matplotlib's own lacks, such as Japanese."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font


class Fallback(NamedTuple):
    families: tuple[str, ...]  # to try after the usual one
    missing: str  # the letters that no installed font has
    all_truetype: bool = True  # the others cannot go into a PDF file as TrueType


def fallback_for(texts: Iterable[str]) -> Fallback:
    usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    letters = {letter for text in texts for letter in text if letter.isprintable()}
    lacking = letters - _letters_in(usual, letters)
    return _search(frozenset(lacking)) if lacking else Fallback((), "")


@lru_cache(maxsize=64)
def _search(letters: frozenset[str]) -> Fallback:
    """Take the font with most of the letters, and again for those that are left."""
    # Matplotlib's list of fonts is as old as its first run, so the folders are searched too.
    known = {entry.fname for entry in font_manager.fontManager.ttflist}
    offers: dict[str, set[str]] = {}
    for path in sorted(known.union(font_manager.findSystemFonts()), key=_plain_faces_first):
        with suppress(OSError, RuntimeError):  # a file that is no font
            font = FT2Font(path)
            # Last Resort has a box for every letter, and a font of bitmaps cannot be scaled.
            if font.scalable and not font.family_name.startswith("Last Resort"):
                offers[path] = _letters_in(font, letters)
    families = []
    all_truetype = True
    missing = set(letters)
    while missing and offers:
        best = max(offers, key=lambda path: len(offers[path] & missing))
        if not offers[best] & missing:
            break
        missing -= offers[best]
        if best not in known:
            font_manager.fontManager.addfont(best)
        font = FT2Font(best)
        families.append(font.family_name)
        all_truetype = all_truetype and _is_truetype(font)
    return Fallback(tuple(families), "".join(sorted(missing)), all_truetype)


def _is_truetype(font: FT2Font) -> bool:
    """OpenType's table of maxima has version 1 for TrueType outlines, and 0.5 for PostScript's."""
    maxima = font.get_sfnt_table("maxp")
    return maxima is not None and maxima["version"][0] == 1


def _letters_in(font: FT2Font, letters: Iterable[str]) -> set[str]:
    return {letter for letter in letters if font.get_char_index(ord(letter))}


def _plain_faces_first(path: str) -> tuple[bool, str]:
    name = path.lower()
    return any(word in name for word in ("bold", "ital", "oblique", "serif")), name
