"""What map makers mean by the names and properties that they give things."""

import re
from typing import Any

from ..settings import TiledNames
from .records import Labelled, Object

_SUFFIX = r"(layer|map|mask|tiles|objects?|shapes|boxes|rects|rectangles|polygons|bodies|areas?)?\d*"
_SIGHT = r"(sight|lineofsight)\d*"
WATER = r"((deep|shallow)?water|seas?|oceans?|lakes?|rivers?|ponds?|lava|pits?|chasms?)\d*"
_USUAL_NAMES = {
    "collision": rf"(tile|map|wall|world|object)?(collisions?|colliders?|collides?|collidables?){_SUFFIX}"
    rf"|(blocked|blockers?|impassable|unwalkable|nonwalkable|nowalk|invisiblewalls?){_SUFFIX}",
    "sight": _SIGHT,
    "low": rf"{WATER}|(furniture|desks?|tables?|chairs?|beds?|bench(es)?|counters?|fences?)\d*",
    "ground": r".*(ground|floors?|terrain|decals?|paths?|roads?|shadows?|rugs?|carpets?|water)\d*"
    r"|(background|backdrop|parallax|below|under).*|bg\d*",
    "fringe": r"(fringe|ysort|ysorted)\d*",
    "overhead": r"(over|overhead|above|aboveplayer|roofs?|foreground)\d*",
    "spawn": r"(player|hero)1?(spawn|start)?(point|pos|position)?1?|(spawn|start)(player|hero)",
    "portal": r"warp|portal|teleport",
    "door": r"door",
}
WALL_ART = rf"(walls?|obstacles?|solids?|barriers?|blocking){_SUFFIX}"
"""These may name a layer that is all walls. They may also name mere art, with a doorway in it."""
DIAGRAM = rf"(tile|map|wall|world|object)?(collisions?|colliders?){_SUFFIX}|{_SIGHT}"
"""These name a layer that is no art. One that is named Blocked or Collidable often is."""

_BLOCKS = ("collides", "collide", "collision", "collidable", "solid", "blocked", "impassable")
_LETS_PASS = ("walkable", "passable")


def is_named(role: str, names: TiledNames, *labels: str) -> bool:
    return is_given(role, names, *labels) or is_like(_USUAL_NAMES[role], *labels)


def is_given(role: str, names: TiledNames, *labels: str) -> bool:
    """Whether the settings give the role to one of these."""
    return any(plain(label) == plain(name) for name in getattr(names, role) for label in labels if label)


def is_portal(thing: Object, names: TiledNames) -> bool:
    has_destination = thing.properties.get(plain(names.destination[0]), "") != ""
    return has_destination or is_named("portal", names, thing.kind or thing.name)


def is_door(thing: Object, names: TiledNames) -> bool:
    return is_named("door", names, thing.kind or thing.name)


def is_like(pattern: str, *labels: str) -> bool:
    return any(re.fullmatch(pattern, plain(label)) for label in labels if label)


def plain(text: str) -> str:
    """Letter case, spaces and punctuation make no difference."""
    return re.sub(r"[\W_]", "", text).lower()


def is_true(value: Any) -> bool:
    """Whichever type a property was saved with.

    >>> [is_true(value) for value in (True, "true", 1, "yes", False, "False", 0.0, "0", "", None)].count(True)
    4
    """
    return str(value).strip().lower() not in ("", "false", "0", "0.0", "no", "off", "none")


def as_text(value: Any) -> str:
    """JSON may hold the name 12 as the number 12.0."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def collides(thing: Labelled) -> bool | None:
    """None if its properties do not say."""
    for name in (*_BLOCKS, *_LETS_PASS):
        value = thing.properties.get(name, thing.properties.get(f"is{name}", ""))
        if value != "":
            return is_true(value) == (name in _BLOCKS)
    return None
