"""Fog, laid over everything below it. Its cost follows the fogged part of the screen, not the map."""

from typing import NamedTuple

import numpy as np

from fogwalk_format.geometry import Rect
from fogwalk_format.grids import Grid
from fogwalk_format.records import Manifest

from ..client.sight import Sight
from ..fog import Look
from ..fog.known import Known
from ..fog.lattice import Lattice, level_for
from ..fog.smooth import SmoothPicture
from ..fog.tiles import TilePicture, mask_frames
from ..styles import FogStyle
from ..world import Camera
from . import corner_tiles, shaders
from .arrays import Boxes
from .gpu import Painter, Texture
from .screen_squares import ScreenSquares

VIEW_TEXEL = 3.5  # points, at least; fog is soft, and the cost goes as the square of this
MINIMAP_TEXEL = 0.7
MINIMAP_SECONDS = 1 / 40  # at least, between its refreshes: every other frame at 60 a second
SMALLEST_TILE = 2  # texels; zoomed out further, tile fog is drawn smooth

Picture = SmoothPicture | TilePicture


class Cover(NamedTuple):
    """Which squares of the view have any fog, and which are wholly hidden by it."""

    squares: ScreenSquares
    fogged: Grid
    hidden: Grid


class FogLayer:
    """One team's fog in one style."""

    def __init__(self, painter: Painter, manifest: Manifest, look: Look, style: FogStyle, team: int) -> None:
        self._painter, self._bounds, self._look = painter, manifest.cells.bounds, look
        self._known = Known(
            manifest.cells.shape,
            manifest.cell,
            team,
            lasting=look.lasting,
            upright=manifest.upright,
            scale=manifest.scale,
        )
        self._sheet = Texture.of(np.vstack(list(mask_frames(look.fog_sheet)))) if style is FogStyle.TILES else None
        self._view: _Shown | None = None
        self._minimaps: dict[int, _Shown] = {}
        self._time = 0.0
        self._camera: Camera | None = None
        self._cover: Cover | None = None

    def update(self, sight: Sight, camera: Camera, dt: float) -> None:
        area = camera.view.clipped(self._bounds)
        level = level_for(self._known.cell_size, VIEW_TEXEL * camera.screen.point / camera.zoom)
        if self._view and not self._view.picture.lattice.extent.contains(area.centre):
            self._fitted(area, level)  # After a jump, it eases from what was known before this frame.
        self._known.follow(*sight)
        view = self._fitted(area, level)
        self._time += min(dt, 60)
        view.advance_to(self._time)
        self._camera, self._cover = camera, None

    @property
    def cover(self) -> Cover:
        assert self._view and self._camera
        if self._cover is None:
            squares = ScreenSquares(self._camera)
            first, fogged, see_through = self._view.picture.patches(self._view.pixels)
            hidden = ~squares.over(see_through, first) & (self._look.unexplored[3] == 255)
            self._cover = Cover(squares, squares.over(fogged, first), hidden)
        return self._cover

    def openings(self) -> Boxes | None:
        """The parts of the view that are not wholly hidden, or None if that is all of it."""
        squares, _, hidden = self.cover
        return squares.strips(~hidden) if hidden.any() else None

    def draw(self, chosen: Grid | bool = True) -> None:
        """Lay the fog over the view, or over some of its squares."""
        assert self._view
        squares, fogged, hidden = self.cover
        area = squares.view.clipped(self._bounds)
        self._draw(self._view, area, squares.strips(fogged & ~hidden & chosen))
        self._painter.use(shaders.FILL, blend=False, tint=self._look.fog_colours[0])
        self._painter.draw(area, area, squares.strips(hidden & chosen))

    def draw_minimap(self, scale: float) -> None:
        """Lay it over the whole map, at this many window units to a map pixel. Unless drawn, that costs nothing."""
        level = max(level_for(self._known.cell_size, MINIMAP_TEXEL / scale), 0)
        if level not in self._minimaps:
            picture = SmoothPicture(self._known, Lattice.over(self._bounds, self._known, level), self._look)
            self._minimaps[level] = _Shown(picture, self._time)
            self._minimaps[level].advance_to(self._time)
        elif self._time - self._minimaps[level].time >= MINIMAP_SECONDS:
            self._minimaps[level].advance_to(self._time)
        self._draw(self._minimaps[level], self._bounds)

    def delete(self) -> None:
        for shown in filter(None, (self._view, *self._minimaps.values())):
            shown.texture.delete()
        if self._sheet:
            self._sheet.delete()

    def _fitted(self, area: Rect, level: int) -> "_Shown":
        """The view's picture, made anew if the camera has left it."""
        earlier = self._view.picture if self._view else None
        if self._view and earlier and earlier.lattice.level == level and earlier.lattice.covers(area):
            return self._view
        lattice = Lattice.over(area, self._known, level)
        if self._sheet and self._look.fog_tile >= SMALLEST_TILE * lattice.texel:
            picture: Picture = TilePicture(self._known, lattice, self._look.fog_tile)
        else:
            earlier = earlier if isinstance(earlier, SmoothPicture) else None
            picture = SmoothPicture(self._known, lattice, self._look, earlier)
        if self._view:
            self._view.texture.delete()
        self._view = _Shown(picture, self._time)
        return self._view

    def _draw(self, shown: "_Shown", area: Rect, parts: Boxes | None = None) -> None:
        extent = shown.picture.lattice.extent
        shown.texture.bind(smooth=True)
        if self._sheet and isinstance(shown.picture, TilePicture):
            unexplored, unseen = self._look.fog_colours
            limits = corner_tiles.limits(extent, shown.picture.corner)
            self._painter.use(corner_tiles.TILE_FOG, blend=True, limits=limits, unexplored=unexplored, unseen=unseen)
            self._painter.draw_tiles(area, extent, self._sheet, parts)
        else:
            self._painter.use(shaders.COPY, blend=True)
            self._painter.draw(area, extent, parts)


class _Shown:
    """A picture and its texture, which is written only when the picture has changed."""

    def __init__(self, picture: Picture, time: float) -> None:
        self.picture, self.time = picture, time
        height, width = picture.lattice.block.shape
        self.texture = Texture((width, height))
        self._is_blank = True

    def advance_to(self, time: float) -> None:
        if self.picture.update(time - self.time) or self._is_blank:
            self.pixels = self.picture.pixels()
            self.texture.write(0, 0, self.pixels)
        self.time, self._is_blank = time, False
