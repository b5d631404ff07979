"""Where each published file lies, and what may be used as a name in its path."""

import re
from collections.abc import Collection
from unicodedata import normalize

from .errors import BuildError, InvalidValue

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
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]|conin\$|conout\$) *(\..*)?")

_FIXED = "|".join(map(re.escape, (MANIFEST, MINI, WALK, SIGHT, BRUSH, HEIGHT, CHUNKS, OCCLUDERS)))
_CELL = "[0-9]{1,5}/[0-9]{1,5}"
MAP_FILE = re.compile(rf"{_FIXED}|(?:z[0-9]/)?{_CELL}\.(?:jpg|webp)|region/{_CELL}\.bin|item/{NAME}\.(?:webp|png)")
"""Matches the path, within a map's folder, of any published file of any format."""


def is_map_id(text: str) -> bool:
    return re.fullmatch(NAME, text) is not None and text.lower() != TABLE


def check_map_id(text: str | None) -> None:
    if text is not None and not (isinstance(text, str) and is_map_id(text)):
        raise InvalidValue(f"{text!r} cannot be a map id: an id {NAME_RULE}")


def is_device(name: str) -> bool:
    """Whether Windows takes it for a device, and so can have no file of that name.

    >>> [is_device(name) for name in ("con", "Aux.cave", "COM1", "console", "the.con")]
    [True, True, True, False, False]
    """
    return _DEVICE.fullmatch(name) is not None


def folded(name: str) -> str:
    """Names that fold alike are one file on macOS, and most are on Windows."""
    return normalize("NFC", name).casefold()


def check_new_id(map_id: str, taken: Collection[str]) -> None:
    """A res folder must survive a copy to any system. An id that is published already may stay."""
    if map_id in taken:
        return
    if is_device(map_id):
        raise BuildError(f"{map_id!r} cannot be a map id, since Windows reserves the name; choose another --id")
    for other in taken:
        if folded(other) == folded(map_id):
            raise BuildError(
                f"{map_id!r} and the map {other!r} would be one folder on Windows or macOS; "
                f"give --id {other!r} to replace that map, or choose another"
            )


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
