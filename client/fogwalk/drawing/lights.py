"""How far each occluder is explored, and how far visible."""

import math

import numpy as np

from fogwalk_format.grids import Grid

from ..client.sight import Sight
from ..fog.look import Look
from .arrays import Floats, Indices
from .feet import find_probes
from .stage import Stage

EASE_RATE = 7  # per second
SETTLED = 1 / 512  # less than a screen can show


class Lights:
    """One team's, for each node of one stage."""

    def __init__(self, stage: Stage, sight: Sight, cell_size: int, look: Look, team: int) -> None:
        self.stage, self.sight, self._look, self._team = stage, sight, look, team
        self._probes = find_probes(stage, sight, cell_size)
        self._sources = _nearest_probed(stage, self._probes.nodes)
        self._revision = sight.vision.revision(team)
        self._target = self._look_round()
        self._levels = self._target.copy()

    def continue_from(self, old: "Lights") -> None:
        """Take over the easing that is under way."""
        if old.stage.step != self.stage.step:
            return
        old_starts = dict(zip(old.stage.occluders, old.stage.node_starts.tolist(), strict=True))
        firsts = np.array([old_starts.get(each, -1) for each in self.stage.occluders])
        nodes = np.flatnonzero((firsts >= 0).repeat(self.stage.node_counts))
        shifts = (firsts - self.stage.node_starts).repeat(self.stage.node_counts)
        self._levels[:, nodes] = old._levels[:, nodes + shifts[nodes]]

    def update(self, dt: float) -> None:
        if (revision := self.sight.vision.revision(self._team)) != self._revision:
            self._revision, self._target = revision, self._look_round()
        gap = (self._target - self._levels) * math.exp(-EASE_RATE * dt)
        self._levels = self._target - gap * (np.abs(gap) > SETTLED)

    def shades(self, is_painted: Grid) -> Floats:
        """For each node, the colour of its fog and then its opacity.

        An unexplored occluder is left out, or its shape would give it away. One that `is_painted` into the ground
        would then show there, so it takes the fog's colour instead. So do all, where that fog is not opaque.
        """
        explored, visible = self._levels[..., None]
        unexplored, unseen = self._look.fog_colours
        stays = is_painted.repeat(self.stage.node_counts)[:, None] | (unexplored[3] < 1)
        dim = unseen * (1 - visible / np.maximum(explored, SETTLED))
        fog = np.where(stays, unexplored * (1 - explored) + dim * explored, dim)
        return np.hstack([fog, np.where(stays, 1, explored)])

    def _look_round(self) -> Floats:
        nodes, cells = self._probes
        levels = np.zeros((2, len(self._sources)))
        for level, ever in zip(levels, (True, self._look.lasting), strict=True):
            level[nodes[self.sight.sees(cells, self._team, ever=ever)]] = 1
        return levels[:, self._sources]


def _nearest_probed(stage: Stage, probed: Indices) -> Indices:
    """For each node, the nearest in its column that has probes; or failing that, the same for the nearest column."""
    sources = np.full(stage.node_counts.sum(), -1)
    sources[probed] = probed
    for number in np.flatnonzero(stage.is_large).tolist():
        (across, down), start = stage.node_shapes[:, number], stage.node_starts[number]
        lattice = sources[start : start + across * down].reshape(down, across)
        for lines in (lattice, lattice.T):
            places = np.arange(len(lines))
            distances = np.abs(places - places[:, None])[..., None] + len(lines) * (lines < 0)
            lines[:] = np.take_along_axis(lines, distances.argmin(axis=1), axis=0)
    return sources
