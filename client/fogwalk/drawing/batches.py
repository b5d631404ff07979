"""Turns a stage's quads into vertices, and into as few draws as their order allows."""

from typing import NamedTuple

import numpy as np

from fogwalk_format.geometry import Rect

from . import shaders
from .arrays import Floats, Indices
from .atlas import Page
from .stage import Stage

CORNERS = np.array([0, 1, 2, 2, 1, 3])  # of a quad's two triangles, numbered as its nodes are
ATTRIBUTES = 4, 4, 1  # of shaders.QUADS
SHADERS = shaders.COPY, shaders.ITEM, shaders.FRONT
MANY_CHANGES = 40  # of shader; past this, changing costs more than COPY saves


class Batch(NamedTuple):
    page: Page
    shader: str
    first: int
    stop: int
    silhouette: str
    """The shader that marks where it shows."""


class Batches:
    """`shades` has a fog and an opacity for each node. A batch also ends at each of the `turns`."""

    def __init__(self, stage: Stage, quads: Indices, shades: Floats, turns: Indices, view: Rect) -> None:
        pages, layers = _layers(stage)
        # Each quad is drawn for each layer of its picture that shows.
        pictures = stage.picture_numbers[stage.quads.owners[quads]]
        positions, layer = np.nonzero(layers[pictures, :, 1] > 0)
        quads, layers = quads[positions], layers[pictures[positions], layer]
        owners = stage.quads.owners[quads]

        corners = stage.quads.boxes[:, quads].T[:, [[0, 1], [0, 3], [2, 1], [2, 3]]]
        wholes, sources = stage.boxes[:, owners].T[:, None], layers[:, None, 2:]
        within = (corners - wholes[..., :2]) / (wholes[..., 2:] - wholes[..., :2])
        vertices = np.empty((len(quads), 4, sum(ATTRIBUTES)), np.float32)
        vertices[..., :2] = (corners - view[:2]) / view[2:]
        vertices[..., 2:4] = sources[..., :2] + within * sources[..., 2:]
        vertices[..., 4:] = shades[stage.quads.nodes[:, quads].T]
        vertices[..., 8] *= layers[:, 1:2]
        self.vertices = vertices.take(CORNERS, axis=1)

        kinds = np.any((vertices[..., 7] > 0) | (vertices[..., 8] < 1), axis=1) * 1
        if np.count_nonzero(kinds[1:] != kinds[:-1]) > MANY_CHANGES:
            kinds[:] = 1
        kinds[stage.is_front[owners]] = 2
        states = layers[:, 0].astype(np.intp) * len(SHADERS) + kinds
        self.turns: Indices = positions.searchsorted(turns)
        is_first = np.ones(len(quads) + 1, bool)
        is_first[1:-1] = states[1:] != states[:-1]
        is_first[self.turns] = True
        edges = np.flatnonzero(is_first).tolist()
        self.all = []
        is_partly_hidden = np.any((vertices[..., 7] >= shaders.OPAQUE) | (vertices[..., 8] == 0), axis=1).tolist()
        for state, first, stop in zip(states[edges[:-1]].tolist(), edges, edges[1:], strict=False):
            page, kind = divmod(state, len(SHADERS))
            silhouette = shaders.SILHOUETTE if any(is_partly_hidden[first:stop]) else shaders.COPY
            self.all.append(Batch(pages[page], SHADERS[kind], first, stop, silhouette))


def _layers(stage: Stage) -> tuple[list[Page], Floats]:
    """For each picture's swatch and for itself: the number of its page, its opacity, and its shares of the page."""
    pages: dict[Page, int] = {}
    rows = []
    for picture in stage.pictures:
        lingering = 1 - picture.opacity**4 if picture.swatch else 0  # Or the ground would show through both.
        for place, opacity in ((picture.swatch or picture.place, lingering), (picture.place, picture.opacity)):
            rows.append((pages.setdefault(place.page, len(pages)), opacity, *place.shares))
    return list(pages), np.array(rows).reshape(-1, 2, 6)
