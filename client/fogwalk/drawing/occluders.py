"""Occluders and actors, drawn together from back to front. Each occluder has its own fog, and actors have none."""

import math
from typing import NamedTuple

import numpy as np

from fogwalk_format.geometry import Rect
from fogwalk_format.grids import Grid
from fogwalk_format.occluders import Occluder

from ..client.sight import Sight
from ..fog import Look
from ..streaming.map_files import MapFiles
from ..styles import OccluderMode
from ..world import Camera
from . import shaders
from .actors import Actor
from .arrays import Boxes, Floats, Indices, boxes_of, overlapping
from .batches import ATTRIBUTES, Batch, Batches
from .budget import Budget
from .gpu import Offscreen, Painter, Vertices, second_texture
from .ground import Ground
from .lights import Lights
from .order import Order, arrange, reach_of
from .pictures import Pictures
from .screen_squares import ScreenSquares
from .stage import Stage

MARGIN = 0.15  # view widths round the view in which occluders are made ready
LEAST_MARGIN = 0.04  # to which it may shrink as the view moves
TRANSLUCENT = 0.45
FADE_RATE = 12  # per second


class Step(NamedTuple):
    """Some occluders, and then some actors."""

    batches: list[Batch]
    actors: list[Actor]
    opacity: float = 1


class Plan(NamedTuple):
    """How to draw one frame."""

    steps: list[Step]
    bodies: Boxes
    quads: Indices = np.zeros(0, np.intp)
    shades: Floats = np.zeros((0, 5))


class OccluderLayer:
    def __init__(self, painter: Painter, files: MapFiles, ground: Ground) -> None:
        self._painter, self._files, self._ground = painter, files, ground
        self._pictures = Pictures(files)
        self._vertices, self._silhouette_vertices = Vertices(*ATTRIBUTES), Vertices(*ATTRIBUTES)
        self._painting = Offscreen()  # The ground alone, from which the parts of front.png take their colour.
        self._area = Rect(0, 0, 0, 0)
        self._listing: object = None
        self._fully_listed: tuple[Rect, float] | None = None
        self._near: list[Occluder] = []
        self._near_boxes = boxes_of([])
        self._stage: Stage | None = None
        self._lights: Lights | None = None
        self._is_drawn_in = False
        self._faded: dict[Occluder, float] = {}
        self._opacities = np.ones(0)
        self._fade_share = 0.0

    @property
    def nbytes(self) -> int:
        return self._pictures.atlas.nbytes

    def lacking(self, camera: Camera) -> set[str]:
        """The paths of the items in view that are not drawn in full."""
        if not (unfinished := self._pictures.unfinished):
            return set()
        in_view = np.flatnonzero(overlapping(self._near_boxes, camera.view)).tolist()
        return {item.path for item in unfinished.intersection(self._near[number].item for number in in_view)}

    def update(self, camera: Camera, dt: float, budget: Budget, room: int) -> None:
        """Upload what nears the view, and keep what has left it while that fits in `room` bytes."""
        self._fade_share = 1 - math.exp(-FADE_RATE * dt)
        level = self._files.pyramid.level_for(camera.scale)
        has_moved = self._follow(camera, level)
        if self._pictures.update(dt, budget, room) or has_moved:
            self._set_stage(level)

    def light(self, sight: Sight | None, look: Look, team: int, dt: float, *, afresh: bool) -> None:
        """Ease towards what a team knows or, `afresh`, jump there. With no sight there is no fog."""
        old = None if afresh else self._lights
        if not (sight and self._stage):
            self._lights = None
            return
        if not (old and old.stage is self._stage and old.sight is sight):
            self._lights = Lights(self._stage, sight, self._files.manifest.cell, look, team)
            if old:
                self._lights.continue_from(old)
        assert self._lights
        self._lights.update(dt)

    def plan(self, camera: Camera, actors: list[Actor], bodies: Boxes, mode: OccluderMode) -> Plan:
        if (stage := self._stage) is None:
            in_order = [actors[number] for number in bodies[3].argsort(kind="stable").tolist()]
            return Plan([Step([], in_order)], bodies)
        shades = self._shades(stage)
        is_shown = overlapping(stage.quads.boxes, camera.view) & shades[stage.quads.nodes, 4].any(axis=0)
        order = arrange(stage, np.flatnonzero(is_shown), bodies, camera.view)
        ghosts = self._give_way(stage, order, actors, mode)
        shades[:, 4] *= self._opacities.repeat(stage.node_counts)
        batches = Batches(stage, order.quads, shades, order.turns, camera.whole)
        self._vertices.write(batches.vertices)
        if any(batch.shader is shaders.FRONT for batch in batches.all):
            with self._painting.drawn_into(), self._painter.painting(camera.whole):
                self._ground.draw(camera)
        steps = _interleaved(batches, [actors[number] for number in order.actors.tolist()])
        return Plan([*steps, Step([], ghosts, TRANSLUCENT)], bodies, order.quads, shades)

    def plan_silhouettes(
        self, camera: Camera, plan: Plan, squares: ScreenSquares, among: Grid
    ) -> tuple[Grid, list[Step]]:
        """Which of the marked squares a plan draws in, and how to draw just what is in those."""
        touched, batches = np.zeros_like(among), []
        numbers, rows, cols = squares.under(reach_of(plan.bodies), among)
        touched[rows, cols] = True
        actors = [step._replace(batches=[]) for step in plan.steps] if len(numbers) else []
        if stage := self._stage:
            numbers, rows, cols = squares.under(stage.quads.boxes[:, plan.quads], among)
            quads = plan.quads[numbers]
            shows = stage.show_in(stage.quads.owners[quads], squares.boxes(rows, cols))
            touched[rows[shows], cols[shows]] = True
            chosen = Batches(stage, np.unique(quads[shows]), plan.shades, np.zeros(0, np.intp), camera.whole)
            self._silhouette_vertices.write(chosen.vertices)
            batches = chosen.all
        return touched, [Step(batches, []), *actors]

    def draw(self, camera: Camera, steps: list[Step], *, as_silhouettes: bool = False) -> None:
        pyramid = self._files.pyramid
        is_exact = pyramid.is_exact(camera.scale) and not self._pictures.unfinished
        filtering = shaders.SQUARE_PIXELS if pyramid.pixel_art and not is_exact else ""
        vertices = self._silhouette_vertices if as_silhouettes else self._vertices
        for batches, actors, opacity in steps:
            if batches:
                with self._painter.painting(camera.whole), second_texture(self._painting.texture):
                    for page, shader, first, stop, silhouette in batches:
                        page.texture.bind(smooth=not is_exact)
                        chosen = silhouette if as_silhouettes else shader
                        self._painter.draw_quads(filtering + chosen, vertices, first, stop)
            for actor in actors:
                actor.draw(opacity)

    def delete(self) -> None:
        self._pictures.delete()
        self._vertices.delete()
        self._silhouette_vertices.delete()
        self._painting.delete()

    def _follow(self, camera: Camera, level: int) -> bool:
        """List the occluders near the view again, if they may be others than before."""
        files, view = self._files, camera.view
        if not self._area.holds(view.grown(LEAST_MARGIN * view.width)) or max(self._area[2:]) > 2 * max(view[2:]):
            self._area = view.grown(MARGIN * max(view[2:]))
        if self._fully_listed == (self._area, camera.scale):
            return False
        regions = [files.get(file) for file in files.regions(self._area, camera.scale)]
        self._fully_listed = None if None in regions else (self._area, camera.scale)
        listing = self._area, level, regions
        if listing == self._listing:
            return False
        self._listing, self._near = listing, files.occluders(self._area, camera.scale)
        self._near_boxes = boxes_of([each.rect for each in self._near])
        self._is_drawn_in = files.are_drawn_in(camera.scale)
        self._pictures.want({each.item for each in self._near}, level)
        return True

    def _set_stage(self, level: int) -> None:
        if old := self._stage:
            self._faded = {old.occluders[each]: self._opacities[each] for each in np.flatnonzero(self._opacities < 1)}
        pictures = self._pictures.of
        if self._is_drawn_in:  # The chunks have a better likeness than a swatch.
            pictures = {item: picture for item, picture in pictures.items() if picture.level is not None}
        shown = [each for each in self._near if each.item in pictures]
        self._stage = Stage(shown, pictures, level, self._files.pyramid.bounds) if shown else None
        self._opacities = np.array([self._faded.get(each, 1.0) for each in shown])

    def _shades(self, stage: Stage) -> Floats:
        if self._lights:
            return self._lights.shades(stage.is_front | self._is_drawn_in)
        return np.tile((0.0, 0, 0, 0, 1), (stage.node_counts.sum(), 1))

    def _give_way(self, stage: Stage, order: Order, actors: list[Actor], mode: OccluderMode) -> list[Actor]:
        """Fade the occluders that should, and return the actors that show as ghosts instead."""
        can_fade = ~stage.is_front[order.hiding] & (mode is OccluderMode.FADE)
        asks = np.array([actors[number].fades for number in order.hidden[can_fade].tolist()], bool)
        goals = np.ones(len(self._opacities))
        goals[np.isin(stage.things, stage.things[order.hiding[can_fade][asks]]) & ~stage.is_front] = TRANSLUCENT
        gaps = (goals - self._opacities) * (1 - self._fade_share)
        self._opacities = goals - gaps * (np.abs(gaps) > 0.005)

        is_ghost = np.zeros(len(actors), bool)
        is_ghost[order.hidden[~can_fade]] = mode is not OccluderMode.SOLID
        return [actors[number] for number in order.actors[is_ghost[order.actors]].tolist()]


def _interleaved(batches: Batches, actors: list[Actor]) -> list[Step]:
    """The actors come in the order of their turns."""
    steps, done = [Step([], [])], 0
    waiting: list[int] = batches.turns.searchsorted([batch.first for batch in batches.all], "right").tolist()
    for batch, due in zip(batches.all, waiting, strict=True):
        if due > done:
            steps[-1].actors.extend(actors[done:due])
            steps.append(Step([], []))
            done = due
        steps[-1].batches.append(batch)
    steps[-1].actors.extend(actors[done:])
    return steps
