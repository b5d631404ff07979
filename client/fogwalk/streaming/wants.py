"""Which files a view needs, and in what order: first what removes the most haze for the fewest bytes."""

import math
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from itertools import accumulate
from typing import Any, NamedTuple

from fogwalk_format import layout
from fogwalk_format.geometry import Block, Point, Rect, Tiling
from fogwalk_format.occluders import Item
from fogwalk_format.pyramid import Chunk, Pyramid
from fogwalk_format.records import DEFAULT_CHUNK, DEFAULT_REGION, MAX_SIDE

from .files import ChunkFile, Guess, ManifestFile, StampedFile, TableFile
from .forecast import Forecast
from .map_files import MapFiles
from .messages import Interest
from .visit import State, Visit, Want

# A chunk off screen is worth its first stage, and the rest, if this share of it is expected to show.
LIKELY = 0.1
LIKELY_ENOUGH_TO_FINISH = 0.4
ITEM_MARGIN = 0.25  # view widths within which occluders load, however the player moves
NEARNESS = 0.2

# What a pixel of each is worth, where one of a chunk is worth 1.
ITEM_WORTH = 1.0
DRAWN_IN_ITEM_WORTH = 0.05  # It is in the chunks already, and is needed only to walk behind.
MINIMAP_WORTH = 0.03  # It only betters the thumbnail.

# A chunk with more bytes to a pixel has more detail, and so looks worse without them.
USUAL_DENSITY = 0.19
DETAIL_POWER = 0.5

SMALL_GRID = 12_000  # bytes; larger ones wait for a first coarse picture
FEW_REGIONS = 40_000  # bytes; a map with no more has them all fetched, so that a jump need not wait for one
FIRST_GUESSES = 8
USUAL_SIGHT = 490  # px round the player, whose regions the first light needs

# As guesses, in bytes.
REGION_SIZE = 6000
MINIMAP_SIZE = 20_000
FIRST_STAGE_PER_PIXEL = 0.055
FIRST_STAGE_GAIN = 0.65


class Tier(IntEnum):
    FOUNDATION = 0
    PICTURE = 1
    FOGGED = 2
    SPARE = 3


class Ranked(NamedTuple):
    tier: Tier
    cost: float
    """Bytes for each pixel's worth of haze removed."""
    want: Want


def chunk_window(chunks: Tiling, focus: Point, radius: int) -> Block:
    """The chunks within `radius` of the player's, slid inwards at the map's edges to keep their number.

    >>> chunk_window(Tiling((5452, 4000), (500, 300)), (0, 3999), radius=1)
    Block(rows=slice(11, 14, None), cols=slice(0, 3, None))
    """

    def span(centre: int, count: int) -> slice:
        start = max(min(centre - radius, count - 2 * radius - 1), 0)
        return slice(start, min(start + 2 * radius + 1, count))

    return Block(*map(span, chunks.at(focus), chunks.shape))


def opening(visit: Visit, interest: Interest | None) -> list[Want]:
    """What to ask for before the manifest has arrived.

    On a first visit nothing can be in a cache, so the first view need not wait a round trip for its stamps.
    The guess is that the map is cut in the usual way.
    """
    if visit.state is State.FINDING:
        return [Want(visit, TableFile(), on_screen=True)]
    wants = [Want(visit, ManifestFile(), on_screen=True)]
    if interest is None or visit.may_be_cached:
        return wants
    if interest.at_spawn:
        return [*wants, Want(visit, Guess(layout.MINI, MINIMAP_SIZE))]
    pyramid = Pyramid((MAX_SIDE, MAX_SIDE), DEFAULT_CHUNK)
    view = interest.view.slid_into(pyramid.bounds)
    chunks = sorted(pyramid.shown(view, interest.scale), key=lambda each: pyramid.rect(each).distance(view.centre))
    chunks = chunks[:FIRST_GUESSES]
    squares = Tiling((MAX_SIDE, MAX_SIDE), (DEFAULT_REGION, DEFAULT_REGION))
    listings = [squares.at(pyramid.rect(chunk)[:2]) for chunk in chunks]
    in_sight = squares.under(Rect(*interest.focus, 0, 0).grown(USUAL_SIGHT)).cells()
    for square in dict.fromkeys([*listings, *in_sight]):
        wants.append(Want(visit, Guess(layout.region_path(*square), REGION_SIZE)))
    return wants + [Want(visit, _guess(pyramid, chunk)) for chunk in chunks]


def whole(visit: Visit, file: StampedFile[Any], *, on_screen: bool = True) -> Want:
    return Want(visit, file, len(file.stages), on_screen)


def area(visit: Visit, files: MapFiles, rect: Rect) -> Iterator[Want]:
    """The painting under a rectangle, for someone who has no use for a coarse one."""
    for chunk in files.pyramid.under(rect, 0):
        yield whole(visit, files.listing(chunk))
        if file := files.chunk(chunk):
            yield whole(visit, file)


class Ranking:
    """All that one view of one map wants."""

    def __init__(self, visit: Visit, files: MapFiles, forecast: Forecast, radius: int) -> None:
        self._visit, self._files, self._forecast = visit, files, forecast
        self._interest, self._pyramid = forecast.interest, files.pyramid
        self._level = files.pyramid.level_for(self._interest.scale)
        self._radius = radius

    def ranked(self) -> list[Ranked]:
        pictures = [*self._chunks(), *self._items(), *self._minimap()]
        ranked = [*pictures, *self._regions(), *self._grids(pictures)]
        return sorted(ranked, key=lambda each: (each.tier, each.cost))

    def _chunks(self) -> Iterator[Ranked]:
        pyramid, interest = self._pyramid, self._interest
        shown = set(pyramid.shown(interest.view, interest.scale))
        window = {Chunk(*cell) for cell in chunk_window(pyramid.levels[0], interest.focus, self._radius).cells()}
        chunks = sorted(window.union(shown, pyramid.under(self._forecast.reach, self._level)))
        areas, likelihoods = self._forecast.exposure(list(map(pyramid.rect, chunks)))
        for chunk, exposed, likelihood in zip(chunks, areas, likelihoods, strict=True):
            if chunk in shown or chunk in window:
                likelihood = 1
            if likelihood > LIKELY:
                worth = exposed if chunk.level == self._level else 0
                yield from self._chunk(chunk, worth, likelihood, on_screen=chunk in shown)

    def _chunk(self, chunk: Chunk, worth: float, likelihood: float, *, on_screen: bool) -> Iterator[Ranked]:
        rect, file = self._pyramid.rect(chunk), self._files.chunk(chunk)
        lit = self._interest.lit
        tier = Tier.PICTURE if lit is None or chunk in lit else Tier.FOGGED
        listing = whole(self._visit, self._files.listing(chunk), on_screen=on_screen)
        yield Ranked(Tier.FOUNDATION if on_screen else tier, 0, listing)
        if file:
            stages = len(file.stages) if likelihood > LIKELY_ENOUGH_TO_FINISH else 1
            for stage, cost in enumerate(self._stage_costs(file, stages, worth, rect), 1):
                yield Ranked(tier, cost, Want(self._visit, file, stage, on_screen))
        elif on_screen and not self._visit.may_be_cached:
            guess = _guess(self._pyramid, chunk)
            cost = self._cost(guess.size, worth * FIRST_STAGE_GAIN, rect)
            yield Ranked(tier, cost, Want(self._visit, guess, on_screen=True))

    def _stage_costs(self, file: ChunkFile, stages: int, worth: float, rect: Rect) -> list[float]:
        density = file.size / math.prod(file.pixels)
        worth *= (density / USUAL_DENSITY) ** DETAIL_POWER
        costs = list(accumulate((self._cost(size, worth * gain, rect) for size, gain in file.steps[:stages]), max))
        if worth and rect.contains(self._interest.target):  # The ground under the player's feet comes first.
            costs[0] = 0
        return costs

    def _items(self) -> Iterator[Ranked]:
        view = self._interest.view
        near = self._files.occluders(view.grown(ITEM_MARGIN * view.width), self._interest.scale)
        areas, _ = self._forecast.exposure([occluder.rect for occluder in near])
        showings: dict[Item, list[tuple[float, Rect]]] = defaultdict(list)
        for occluder, exposed in zip(near, areas, strict=True):
            showings[occluder.item].append((exposed, occluder.rect))
        is_drawn_in = self._files.are_drawn_in(self._interest.scale)
        for item, places in showings.items():
            worth = DRAWN_IN_ITEM_WORTH if is_drawn_in or item.is_mask else ITEM_WORTH
            _, rect = max(places)
            cost = self._cost(item.stamp.size, worth * sum(exposed for exposed, _ in places), rect)
            tier = Tier.PICTURE if any(self._is_lit(place) for _, place in places) else Tier.FOGGED
            on_screen = any(place.overlaps(view) for _, place in places)
            yield Ranked(tier, cost, whole(self._visit, self._files.item(item), on_screen=on_screen))

    def _minimap(self) -> Iterator[Ranked]:
        want, view = whole(self._visit, self._files.minimap), self._interest.view
        if self._files.thumbnail is None:
            yield Ranked(Tier.FOUNDATION, -1, want)
        elif self._interest.minimap:
            yield Ranked(Tier.PICTURE, self._cost(want.stop, MINIMAP_WORTH * view.area, view), want)

    def _regions(self) -> Iterator[Ranked]:
        view, scale = self._interest.view, self._interest.scale
        round_player = Rect(*self._interest.focus, 0, 0).grown(USUAL_SIGHT)
        for file in self._files.regions(view, scale) + self._files.regions(round_player):
            yield Ranked(Tier.FOUNDATION, 0, whole(self._visit, file))
        for file in self._files.regions(view.grown(ITEM_MARGIN * view.width), scale):
            cost = self._cost(file.size, MINIMAP_WORTH * view.area, view)
            yield Ranked(Tier.PICTURE, cost, whole(self._visit, file, on_screen=False))
        if sum(file.size for file in self._files.all_regions) <= FEW_REGIONS:
            for file in self._files.all_regions:
                yield Ranked(Tier.SPARE, 0, whole(self._visit, file, on_screen=False))

    def _grids(self, pictures: list[Ranked]) -> Iterator[Ranked]:
        coarse = [
            each.cost
            for each in pictures
            if isinstance(each.want.file, ChunkFile | Guess) and each.want.on_screen and each.want.stage == 1
        ]
        after_coarse = sorted(coarse)[len(coarse) // 2] if coarse else math.inf
        for file in self._files.grids:
            if file.size <= SMALL_GRID:
                yield Ranked(Tier.FOUNDATION, 1, whole(self._visit, file))
            else:
                yield Ranked(Tier.PICTURE, after_coarse, whole(self._visit, file))

    def _cost(self, size: int, worth: float, rect: Rect) -> float:
        """What is near the middle of the screen matters a little more."""
        interest = self._interest
        return size / (worth + 1) * (1 + NEARNESS * rect.distance(interest.target) / interest.view.width)

    def _is_lit(self, rect: Rect) -> bool:
        lit = self._interest.lit
        return lit is None or not lit.isdisjoint(self._pyramid.under(rect, self._level))


def _guess(pyramid: Pyramid, chunk: Chunk) -> Guess:
    width, height = pyramid.pixels(chunk)
    return Guess(pyramid.path(chunk), max(round(width * height * FIRST_STAGE_PER_PIXEL), REGION_SIZE))
