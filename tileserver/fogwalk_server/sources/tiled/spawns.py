"""The places on a Tiled map that may be meant as the player's start. Games mark their monsters in much the same way."""

import re

import numpy as np

from fogwalk_format.geometry import Point

from .layers import Flat, Layers
from .meanings import is_given, is_like, is_named
from .records import Object

GIVEN, PLAYER, START, SPAWN = range(4)  # from the surest sign to the weakest

_START = r"start(ing)?(point|pos|position|location)?|entrance"
_SPAWN = r"spawn(point)?s?\d*"
_ANYONE = rf"{_START}|{_SPAWN}|default|main|entry|point|marker|location|from.*|\d*"
_MONSTER = re.compile(r"monster|enem(y|ies)|\bmobs?(\b|_|id|type|name|count|level)|npc|creature", re.IGNORECASE)


def spawn_guesses(layers: Layers) -> list[Point]:
    """From the likeliest."""
    guesses: list[tuple[int, Point]] = []
    for flat in layers.all:
        if "spawn" in flat.roles and len(flat.cells.gids):
            middles = layers.lattice.middles(flat.cells.cols, flat.cells.rows) + flat.offset
            central = np.hypot(*(middles - middles.mean(axis=0)).T).argsort(kind="stable")
            rank = GIVEN if is_given("spawn", layers.names, *flat.labels) else START
            guesses += [(rank, (x, y)) for x, y in middles[central].tolist()]
        for thing in flat.objects:
            if (sign := _sign(thing, flat, layers)) is not None:
                bounds = layers.placer.outline(thing).bounds
                x, y = bounds.centre
                if thing.gid:  # A figure stands on its feet.
                    y = max(y, bounds.bottom - layers.lattice.tile[1] / 2)
                guesses.append((sign, (x + flat.offset[0], y + flat.offset[1])))
    return [point for _, point in sorted(guesses, key=lambda guess: guess[0])]


def _sign(thing: Object, flat: Flat, layers: Layers) -> int | None:
    own = thing.name, thing.kind, str(thing.properties.get("type", ""))
    if is_given("spawn", layers.names, *own, *flat.labels):
        return GIVEN
    if is_named("spawn", layers.names, *own):
        return PLAYER
    if _MONSTER.search(" ".join([*own, *flat.labels, *thing.properties])):
        return None
    if is_like(_START, *own):
        return START
    is_anyones = all(is_like(_ANYONE, label) for label in own if label)  # Unlike a Spawn that is named Rat.
    is_spawn = is_like(_SPAWN, *own) or "spawn" in flat.roles
    return SPAWN if is_like(r"spawnpoint", thing.name) or (is_spawn and is_anyones) else None
