"""Nicknames that can be seen on a projector, and told apart there."""

import re
import unicodedata

from trendbandits.rooms.room import MAX_NICKNAME

_CONTROLS = ("Cc", "Cf", "Cs")  # Unicode's categories; some of these turn the text around
_JOINERS = "\u200c\u200d"  # controls that Persian and emoji need
# Unicode counts these as letters or signs, or has reserved them, and fonts draw them as a gap.
_BLANKS = re.compile(
    "[\u115f\u1160\u3164\uffa0"  # the Hangul fillers
    "\u2800\ufffc\U0001d159\U00013441\U00013442"  # blank Braille, object, note and hieroglyphs
    "\u2065\ufff0-\ufff8\U000e0000-\U000e00ff\U000e01f0-\U000e0fff]"
)
# These at most change the look of their neighbour.
_MODIFIERS = re.compile(
    f"[{_JOINERS}\u034f\u17b4\u17b5\u180b-\u180f\ufe00-\ufe0f\U00016fe4\U000e0100-\U000e01ef]"
)


def cleaned(typed: str) -> str:
    """The nickname without controls and needless gaps. ValueError says why there is none."""
    spaced = re.sub(r"\s", " ", unicodedata.normalize("NFC", typed))
    kept = "".join(letter for letter in spaced if not _is_control(letter))
    words = _BLANKS.sub(" ", kept).split()
    name = " ".join(words).strip(f" {_JOINERS}")
    if not is_visible(name) or len(name) > MAX_NICKNAME:
        raise ValueError(f"Give a nickname of 1 to {MAX_NICKNAME} characters that can be seen.")
    return name


def is_visible(name: str) -> bool:
    """Whether it has a letter, a digit or a sign, and not only gaps and accents."""
    for letter in _BLANKS.sub("", name):
        category = unicodedata.category(letter)
        # An emoji that is newer than this Python counts as unassigned (Cn).
        if category[0] in "LNPS" or category == "Cn":
            return True
    return False


def folded(name: str) -> str:
    """A form that is equal for nicknames which differ only in case, width or what is invisible."""
    plain = unicodedata.normalize("NFKC", _MODIFIERS.sub("", name))
    return " ".join(plain.casefold().split())


def _is_control(letter: str) -> bool:
    return unicodedata.category(letter) in _CONTROLS and letter not in _JOINERS
