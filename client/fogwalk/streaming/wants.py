"""Which files a player needs, and in what order."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from fogwalk_format import layout
from fogwalk_format.geometry import Block, Point, Rect, Tiling
from fogwalk_format.pyramid import Chunk, Pyramid
from fogwalk_format.records import DEFAULT_CHUNK, MAX_SIDE

from .edition import Edition, File
from .forecast import Forecast, Outlook
from .visit import Request, Visit

LIKELY = 0.1  # A chunk off screen is worth its bytes if this share of it is expected to show.
ITEM_MARGIN = 0.25  # view widths within which occluders load, however the player moves
NEARNESS = 0.5
SMALL_FILE = 4000  # bytes, as a guess
LARGE_FILE = 12_000  # bytes
BYTES_PER_PIXEL = 0.17  # of a painted chunk, as a guess
FIRST_GUESSES = 4
MAX_EARLY = 64


class Ranked(NamedTuple):
    fogged: bool
    """Wholly under unexplored fog, and so last."""
    cost: float
    request: Request


def chunk_window(chunks: Tiling, focus: Point, radius: int) -> Block:
    """The chunks within `radius` of the player's, slid inwards at the map's edges to keep their number.

    >>> chunk_window(Tiling((5452, 4000), (500, 300)), (0, 3999), radius=1)
    Block(rows=slice(11, 14, None), cols=slice(0, 3, None))
    """

    def span(centre: int, count: int) -> slice:
        start = max(min(centre - radius, count - 2 * radius - 1), 0)
        return slice(start, min(start + 2 * radius + 1, count))

    return Block(*map(span, chunks.at(focus), chunks.shape))


def opening_requests(visit: Visit, outlook: Outlook | None, *, first_time: bool) -> Iterator[Request]:
    """What to ask for before the manifest has arrived.

    On a first visit nothing can be in a cache, so the minimap need not wait a round trip for its stamp.
    Neither need the chunks round the player, if the map has the usual chunk size.
    """
    yield Request(visit, layout.MANIFEST if visit.map_id else layout.TABLE, SMALL_FILE // 4, on_screen=True)
    if visit.map_id and first_time:
        yield Request(visit, layout.MINI, SMALL_FILE)
        if outlook:
            pyramid = Pyramid((MAX_SIDE, MAX_SIDE), DEFAULT_CHUNK)
            chunks = pyramid.shown(outlook.view, outlook.scale)
            for chunk in sorted(chunks, key=lambda each: pyramid.rect(each).distance(outlook.focus))[:FIRST_GUESSES]:
                yield Request(visit, chunk.path, _guess_size(pyramid, chunk))


def foundations(visit: Visit, edition: Edition) -> list[Request]:
    """What grows with the map must not share the link with the first picture, so large files wait for that."""
    may_wait = edition.get(edition.mini) is None and edition.mini.path not in visit.failing
    files = [file for file in edition.vital if not (may_wait and file.stamp.size > LARGE_FILE)]
    return [_request(visit, file, on_screen=True) for file in (edition.mini, *files)]


def pictures(visit: Visit, edition: Edition, forecast: Forecast, radius: int, *, first_time: bool) -> list[Ranked]:
    """Chunks and occluders: first those that fill the most screen, soonest, for the fewest bytes."""
    guessing = first_time and len(visit.early) < MAX_EARLY
    ranked = [*_chunks(visit, edition, forecast, radius, guessing=guessing), *_items(visit, edition, forecast)]
    return sorted(ranked, key=lambda each: each[:2])


def _chunks(visit: Visit, edition: Edition, forecast: Forecast, radius: int, *, guessing: bool) -> Iterator[Ranked]:
    pyramid, (focus, view, scale, _) = edition.pyramid, forecast.outlook
    level, shown = pyramid.level_for(scale), set(pyramid.shown(view, scale))
    window = {Chunk(*cell) for cell in chunk_window(pyramid.levels[0], focus, radius).cells()}
    chunks = sorted(window.union(shown, pyramid.under(forecast.reach, level)))
    rects = list(map(pyramid.rect, chunks))
    for chunk, rect, area, likelihood in zip(chunks, rects, *forecast.exposure(rects), strict=True):
        on_screen = chunk in shown
        if not (on_screen or chunk in window or likelihood > LIKELY):
            continue
        if file := edition.chunk(chunk):
            request = _request(visit, file, on_screen=on_screen)
        elif guessing:
            request = Request(visit, chunk.path, _guess_size(pyramid, chunk), on_screen=on_screen)
        else:
            continue
        worth = area if chunk.level == level else 0
        yield Ranked(_is_fogged(edition, rect), _cost(request, worth, rect, forecast.outlook), request)


def _items(visit: Visit, edition: Edition, forecast: Forecast) -> Iterator[Ranked]:
    occluders, view = edition.get(edition.occluders), forecast.outlook.view
    near = occluders.within(view.grown(ITEM_MARGIN * view.width), forecast.outlook.scale) if occluders else []
    places: dict[str, list[tuple[float, Rect]]] = defaultdict(list)
    for occluder, area in zip(near, forecast.exposure([each.rect for each in near])[0] if near else [], strict=True):
        places[occluder.item].append((area, occluder.rect))
    for name, showings in places.items():
        if file := edition.item(name):
            _, rect = max(showings)
            request = _request(visit, file, on_screen=rect.overlaps(view))
            cost = _cost(request, sum(area for area, _ in showings), rect, forecast.outlook)
            yield Ranked(_is_fogged(edition, rect), cost, request)


def _cost(request: Request, area: float, rect: Rect, outlook: Outlook) -> float:
    """Bytes per pixel shown, favouring what is near the player. The ground under their feet comes first."""
    if area and rect.contains(outlook.focus):
        return 0
    return request.size / (area + 1) * (1 + NEARNESS * rect.distance(outlook.focus) / outlook.view.width)


def _is_fogged(edition: Edition, rect: Rect) -> bool:
    explored = edition.explored
    return explored is not None and not explored[edition.manifest.cells.under(rect)].any()


def _request(visit: Visit, file: File[Any], *, on_screen: bool) -> Request:
    return Request(visit, file.path, file.stamp.size, file, on_screen)


def _guess_size(pyramid: Pyramid, chunk: Chunk) -> int:
    width, height = pyramid.pixels(chunk)
    return round(width * height * BYTES_PER_PIXEL)
