"""Viewers as a table of numbers, so that many are compared and checked at once."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fogwalk_format.errors import InvalidValue

from .checks import as_cells

MAX_RADIUS = 128  # cells; a shadow table grows as the cube of its radius

Viewers = NDArray[np.float64]
"""One column per viewer, with these rows. TEAM holds the team's slot."""
FIELDS = ROW, COL, RADIUS, FACING, CONE, FLYING, TEAM = range(7)

_ARGUMENTS = {RADIUS: "radius", FACING: "facing", CONE: "cone", FLYING: "ignore_walls"}
_RULES = {
    RADIUS: f"a radius must be above 0 and at most {MAX_RADIUS} cells",
    FACING: "facing must be a number of degrees",
    CONE: "a cone must be 0 to 360 degrees",
    FLYING: "ignore_walls must be true or false",
}
_LOWEST = np.array([0, 0, 1e-9, -1e9, 0, 0])[:, None]


def viewer_table(
    cells: ArrayLike, radius: ArrayLike, facing: ArrayLike = 0, cone: ArrayLike = 360, flying: ArrayLike = False
) -> Viewers:
    places = as_cells(cells)
    viewers = np.zeros((len(FIELDS), len(places)))
    viewers[:2] = places.T
    for field, values in zip(_ARGUMENTS, (radius, facing, cone, flying), strict=True):
        try:
            viewers[field] = values
        except (TypeError, ValueError):
            name = _ARGUMENTS[field]
            raise InvalidValue(f"{name} must be one number or {len(places)} of them, not {values!r}") from None
    return viewers


def check_viewers(viewers: Viewers, shape: tuple[int, ...]) -> None:
    highest = np.array([shape[0] - 1, shape[1] - 1, MAX_RADIUS, 1e9, 360, 1.0])[:, None]
    allowed = (viewers[:TEAM] >= _LOWEST) & (viewers[:TEAM] <= highest)
    if np.count_nonzero(allowed) == allowed.size:
        return
    field, index = np.argwhere(~allowed)[0].tolist()
    culprit = viewers[:, index]
    if field in _RULES:
        raise InvalidValue(f"{_RULES[field]}, not {culprit[field]:.12g}")
    raise InvalidValue(f"the cell ({culprit[ROW]:.0f}, {culprit[COL]:.0f}) is off the {shape} grid of rows and columns")
