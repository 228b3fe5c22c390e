"""The engine names a field by its path in a file. The page has its own words for them."""

import re

_FIELDS = {
    r"means\.(\d+)": "the mean of arm {}",
    r"true_trends\.(\d+)": "the true trend of arm {}",
    r"(?:problem\.)?arms\.(\d+)\.trend": "the trend of arm {}",
    r"(?:problem\.)?arms\.(\d+)\.prior(?:\.\d)?": "the prior of arm {}",
    r"(?:problem\.)?arms\.(\d+)": "arm {}",
    r"problem\.(?=horizon|arms)": "",
    r"true_trends": "the true trends",
}
_PATH = re.compile(r"[a-z_]+(?:\.\w+)*(?=: )")


def in_page_words(message: str) -> str:
    """`means.1: should be…` becomes `the mean of arm 2: should be…`. Paths count from 0."""
    if not (found := _PATH.match(message)):
        return message
    path, words = found[0], ""
    for pattern, name in _FIELDS.items():
        if field := re.match(pattern, path):
            words, path = name.format(*(int(n) + 1 for n in field.groups())), path[field.end() :]
            break
    rest = [f"no. {int(part) + 1}" if part.isdigit() else part for part in path.split(".")]
    return ", ".join(filter(None, [words, *rest])) + message[found.end() :]
