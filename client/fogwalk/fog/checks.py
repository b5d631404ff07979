"""What a caller gives, checked and turned into the forms that sight works with."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fogwalk_format.errors import InvalidValue
from fogwalk_format.geometry import Block

from .arrays import Indices


def as_grid(name: str, values: ArrayLike, shape: tuple[int, ...] | None) -> NDArray[Any]:
    grid = np.asarray(values)
    if grid.ndim != 2 or not grid.size or grid.shape != (shape or grid.shape):
        raise InvalidValue(f"{name} must have the shape {shape or '(rows, cols)'}, not {grid.shape}")
    return grid


def as_cells(cells: ArrayLike, name: str = "cells") -> Indices:
    array = np.asarray(cells)
    if array.size and (array.shape[1:] != (2,) or array.dtype.kind not in "iu"):
        raise InvalidValue(f"{name} must be integers of shape (n, 2), not {array.dtype} of shape {array.shape}")
    return array.reshape(-1, 2).astype(np.intp, copy=False)


def as_block(where: tuple[slice, slice], shape: tuple[int, ...]) -> Block:
    """The smallest block that holds `grid[where]`."""
    try:
        rows, cols = (range(side)[span] for span, side in zip(where, shape, strict=True))
    except (TypeError, ValueError, IndexError):
        raise InvalidValue(f"expected rows and columns of the grid, like np.s_[2:4, 5:9], not {where!r}") from None
    return Block(_extent(rows), _extent(cols))


def as_ids(ids: ArrayLike) -> Indices:
    array = np.asarray(ids)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        given = f"{array.dtype} of shape {array.shape}" if array.ndim else repr(ids)
        raise InvalidValue(f"ids must be a list of integers of shape (n,), not {given}")
    if np.count_nonzero(array[1:] <= array[:-1]):
        ordered = np.sort(array)
        twice = ordered[1:][ordered[1:] == ordered[:-1]]
        if len(twice):
            raise InvalidValue(f"the id {twice[0]} is given twice")
    return array.astype(np.intp, copy=False)


def as_team(team: object) -> int:
    if not isinstance(team, int | np.integer | np.bool_) or not -(2**63) <= int(team) < 2**63:
        raise InvalidValue(f"a team must be a 64-bit integer, not {team!r}")
    return int(team)


def as_teams(teams: ArrayLike) -> Indices:
    try:
        array = np.asarray(teams)
    except ValueError:
        raise InvalidValue(f"teams must be one integer or an array of them, not {teams!r}") from None
    if array.size and not np.can_cast(array.dtype, np.int64):
        for team in np.asarray(teams, object).flat:
            as_team(team)
    return array.astype(np.intp, copy=False)


def _extent(indices: range | int) -> slice:
    if isinstance(indices, int):
        return slice(indices, indices + 1)
    if not indices:
        return slice(0, 0)
    return slice(min(indices[0], indices[-1]), max(indices[0], indices[-1]) + 1)
