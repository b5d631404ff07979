"""The two files of format 1 that regions have replaced."""

from collections.abc import Callable

from .errors import Damaged
from .occluders import Item, Occluders, place
from .pyramid import Chunk, Pyramid
from .records import STAMP_BYTES, ItemSide, Many, Name, Placement, Record, Stages, Stamp, parse, stamp_at


class _Item(Record, frozen=True):
    size: tuple[ItemSide, ItemSide]
    file: Stamp


class _Scenery(Record, frozen=True):
    items: dict[Name, _Item]
    occluders: Many[Placement]


def read_chunks(content: bytes, pyramid: Pyramid) -> Callable[[Chunk], Stages]:
    """The stamps are read in place, so a large map takes no longer to open."""
    if len(content) != len(pyramid) * STAMP_BYTES:
        raise Damaged(f"it should list {len(pyramid)} chunks")
    return lambda chunk: (stamp_at(content, pyramid.number(chunk)),) if chunk in pyramid else ()


def read_occluders(content: bytes) -> Occluders:
    scenery = parse(content, _Scenery)
    if missing := {placement.item for placement in scenery.occluders} - scenery.items.keys():
        raise Damaged(f"there is no item named {min(missing)!r}")
    items = {name: Item(name, f"item/{name}.png", item.size, item.file) for name, item in scenery.items.items()}
    return place((items[placement.item], placement) for placement in scenery.occluders)
