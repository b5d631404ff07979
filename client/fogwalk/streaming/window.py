"""Which chunks a player needs, and in what order."""

from typing import NamedTuple

from fogwalk_server.format.geometry import Block, Point, Rect, Tiling


class Outlook(NamedTuple):
    """Where the player is, and what is on screen."""

    focus: Point
    view: Rect


def chunk_window(chunks: Tiling, outlook: Outlook, radius: int) -> Block:
    """The chunks within `radius` of the player's, slid inwards at the edges and grown to cover the view.

    >>> chunk_window(Tiling((5452, 4000), (500, 300)), Outlook((0, 0), Rect(0, 0, 800, 600)), radius=1)
    Block(rows=slice(0, 3, None), cols=slice(0, 3, None))
    """

    def span(centre: int, count: int) -> slice:
        start = max(min(centre - radius, count - 2 * radius - 1), 0)
        return slice(start, min(start + 2 * radius + 1, count))

    window = Block(*map(span, chunks.at(outlook.focus), chunks.shape))
    return window.joined(chunks.under(outlook.view)) if outlook.view.overlaps(chunks.bounds) else window


def urgency(area: Rect, outlook: Outlook) -> tuple[bool, float]:
    """Sorts what is on screen first, and then what is nearest to the player."""
    return not area.overlaps(outlook.view), area.distance(outlook.focus)
