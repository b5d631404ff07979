"""Where each published file lies, and what may be used as a name in its path."""

import re

from .errors import InvalidValue

TABLE = "index.json"
MANIFEST = "map.json"
MINI = "mini.jpg"
WALK = "walk.png"
SIGHT = "sight.png"
BRUSH = "brush.png"
HEIGHT = "height.png"
CHUNKS = "chunks.bin"  # format 1 only
OCCLUDERS = "occluders.json"  # format 1 only

# A name is one path segment on every file system, and never a hidden one.
_BARRED = r'\x00-\x1f\x7f\ud800-\udfff/\\:*?"<>|'
NAME = rf"[^{_BARRED}. ](?:[^{_BARRED}]{{0,78}}[^{_BARRED}. ])?"
NAME_RULE = 'has 1 to 80 characters, none of / \\ : * ? " < > |, and no dot or space at either end'

_FIXED = "|".join(map(re.escape, (MANIFEST, MINI, WALK, SIGHT, BRUSH, HEIGHT, CHUNKS, OCCLUDERS)))
_CELL = "[0-9]{1,5}/[0-9]{1,5}"
MAP_FILE = re.compile(rf"{_FIXED}|(?:z[0-9]/)?{_CELL}\.jpg|region/{_CELL}\.bin|item/{NAME}\.(?:webp|png)")
"""Matches the path, within a map's folder, of any published file of any format."""


def is_map_id(text: str) -> bool:
    return re.fullmatch(NAME, text) is not None and text.lower() != TABLE


def check_map_id(text: str | None) -> None:
    if text is not None and not (isinstance(text, str) and is_map_id(text)):
        raise InvalidValue(f"{text!r} cannot be a map id: an id {NAME_RULE}")


def as_map_id(text: str) -> str:
    """The nearest valid id.

    >>> as_map_id(".Act 2: the pass?")
    'Act 2- the pass-'
    """
    name = re.sub(f"[{_BARRED}]", "-", text)[:80].strip(". ")
    return name if is_map_id(name) else "map"


def item_path(name: str) -> str:
    return f"item/{name}.webp"


def region_path(row: int, col: int) -> str:
    return f"region/{row}/{col}.bin"
