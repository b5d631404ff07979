"""What a build understood, told from what it published."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from io import BytesIO
from itertools import chain
from pathlib import Path

from PIL import Image, ImageChops, ImageDraw, PngImagePlugin

from fogwalk_format import layout
from fogwalk_format.errors import BuildError, Damaged
from fogwalk_format.files import write_atomically
from fogwalk_format.geometry import Point, Rect
from fogwalk_format.grids import Grid
from fogwalk_format.occluders import Occluders
from fogwalk_format.pictures import decode_grid, decode_levels
from fogwalk_format.records import Manifest, parse
from fogwalk_format.regions import Regions

from ..sources.settings import PERSON
from ..swaps import read_table
from .publish import RECEIPT, Receipt

PREVIEW_SIDE = 2400  # px at most
PREVIEW_MARK = ("Software", "Fogwalk preview")
WALL, SIGHT, BRUSH, FRONT = (255, 40, 40, 110), (40, 40, 255, 110), (40, 255, 40, 110), (0, 230, 230, 110)
KEY = (
    "red: wall   blue: blocks sight   purple: both   green: brush   white: high   "
    "teal: front   yellow: foot line   orange: door"
)


class Published:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.manifest = parse((folder / layout.MANIFEST).read_bytes(), Manifest)
        self._pyramid = self.manifest.pyramid
        self.walls = self._grid(layout.WALK)

    @cached_property
    def _receipt(self) -> Receipt:
        return parse((self._folder / RECEIPT).read_bytes(), Receipt)

    @cached_property
    def _occluders(self) -> Occluders:
        regions = (file.decode((self._folder / file.path).read_bytes()) for file in Regions(self.manifest).all())
        return Occluders(dict.fromkeys(each for region in regions for each in region.occluders.all))

    def summary(self, scale_advice: str) -> str:
        manifest, (rows, cols) = self.manifest, self._pyramid.levels[0].shape
        megabytes = sum(entry.stamp.size for entry in self._receipt.files.values()) / 1e6
        scale = f"{manifest.scale:.3g}, so a person is {PERSON * manifest.scale:.0f} px tall"
        lines = {
            "size": "{}x{} px, {:.1f} MB".format(*manifest.size, megabytes),
            "chunks": "{} rows of {}, {}x{} px, at {} levels".format(
                rows, cols, *manifest.chunk, len(self._pyramid.levels)
            ),
            "art": "pixel art, without loss" if manifest.pixel_art else "a painting, as JPEG",
            "scale": f"{scale}\n{'':13}{scale_advice}" if scale_advice else scale,
            "walkable": f"{1 - self.walls.mean():.0%}, in cells of {manifest.cell} px",
            "spawn": "{:g}, {:g}".format(*manifest.spawn),
            "occluders": len(self._occluders.all),
            "portals": len(manifest.portals),
            "doors": sum(not door.window for door in manifest.doors),
        }
        if windows := sum(door.window for door in manifest.doors):
            lines["windows"] = windows
        return "\n".join(f"{name:>11}  {value}" for name, value in lines.items())

    def warnings(self, wall_advice: str) -> Iterator[str]:
        manifest, bounds = self.manifest, self._pyramid.bounds
        yield from self._receipt.warnings
        if self.walls.mean() > 0.95:
            yield f"almost nothing is walkable. {wall_advice}"
        for item, rect, foot, *_ in self._occluders.all:
            where = f"the occluder {item.name!r} at {rect.x:g}, {rect.y:g}"
            if not rect.overlaps(bounds):
                yield f"{where} is off the map"
            elif foot < rect.y and not item.is_mask:
                yield f"{where} has its foot line above it; foot counts from the top of the map"
        for zone in (*manifest.portals, *manifest.doors):
            if not bounds.contains(zone.rect.centre):
                yield f"the area {list(zone.area)} is mostly off the map; an area is x, y, width, height"
        for marker in manifest.markers:
            if not bounds.grown(1).contains(marker.at):
                yield "the marker {!r} at {:g}, {:g} is off the map".format(marker.kind, *marker.at)
        yield from self._portal_warnings()

    def _portal_warnings(self) -> Iterator[str]:
        built = [listing.id for listing in read_table(self._folder.parent).maps]
        targets, beyond = {portal.to for portal in self.manifest.portals}, {}
        for to in targets.intersection(built):
            with suppress(Damaged, OSError):  # A later release may have built it, or a build be replacing it.
                beyond[to] = Published(self._folder.parent / to)
        for portal in self.manifest.portals:
            where = "the portal at {:g}, {:g}".format(*portal.area)
            if self.walls[self.manifest.cells.under(portal.rect)].all():
                yield f"{where} cannot be entered: it is in a wall or off the map"
            if portal.arrive and portal.to in beyond and not beyond[portal.to].is_free(portal.arrive):
                yield f"{where} arrives in a wall of {portal.to}"
        if missing := sorted(targets.difference(built)):
            so_far = ", ".join(built[:9])
            yield f"portals lead nowhere until these maps are built: {', '.join(missing)} (so far: {so_far})"

    def is_free(self, point: Point) -> bool:
        return self.manifest.cells.bounds.contains(point) and not self.walls[self.manifest.cells.at(point)]

    def write_preview(self, file: Path) -> None:
        if file.suffix.lower() != ".png":
            raise BuildError(f"the map is built, but a preview is a PNG, unlike {file}")
        if file.exists() and "\0".join(PREVIEW_MARK).encode() not in file.read_bytes()[:200]:
            raise BuildError(f"the map is built, but {file} exists and is no earlier preview; choose another name")
        content, info = BytesIO(), PngImagePlugin.PngInfo()
        info.add_text(*PREVIEW_MARK)
        self._preview().save(content, "PNG", pnginfo=info, compress_level=1)
        write_atomically(file, content.getvalue())

    def _preview(self) -> Image.Image:
        manifest, level = self.manifest, ((max(self.manifest.size) - 1) // PREVIEW_SIDE).bit_length()

        def scaled(*values: float) -> list[int]:
            return [round(value / 2**level) for value in values]

        def lay(picture: Image.Image, rect: Rect) -> None:
            x, y, width, height = scaled(*rect)
            picture = picture.convert("RGBA").resize((max(width, 1), max(height, 1)), Image.Resampling.BOX)
            canvas.paste(picture, (x, y), picture)

        canvas = Image.new("RGB", (-(-manifest.size[0] >> level), -(-manifest.size[1] >> level)))
        occluders = self._occluders.all
        pyramid = self._pyramid
        pictures = [(pyramid.path(chunk), pyramid.rect(chunk)) for chunk in pyramid.under(pyramid.bounds, level)]
        if not level:  # The others have them drawn in.
            pictures += [(each.item.path, each.rect) for each in occluders if not each.item.is_mask]
        for path, rect in pictures:
            with Image.open(self._folder / path) as picture:
                lay(picture, rect)
        for mask, rect, *_ in (each for each in occluders if each.item.is_mask):
            with Image.open(self._folder / mask.path) as picture:
                lay(ImageChops.multiply(picture.convert("RGBA"), Image.new("RGBA", mask.size, FRONT)), rect)
        rows, cols = manifest.cells.shape
        washes = {layout.WALK: WALL, layout.SIGHT: SIGHT}
        if manifest.files.brush:
            washes[layout.BRUSH] = BRUSH
        for path, colour in washes.items():
            wash = Image.new("RGBA", (cols, rows))
            wash.paste(colour, mask=Image.fromarray(self._grid(path)))
            lay(wash, Rect(0, 0, cols * manifest.cell, rows * manifest.cell))

        if manifest.files.height:
            levels = decode_levels((self._folder / layout.HEIGHT).read_bytes(), (rows, cols))
            wash = Image.new("RGBA", (cols, rows), "white")
            wash.putalpha(Image.fromarray(levels * (160 // max(int(levels.max()), 1))))
            lay(wash, Rect(0, 0, cols * manifest.cell, rows * manifest.cell))

        draw, ink = ImageDraw.Draw(canvas), {"stroke_width": 2, "stroke_fill": "black", "font_size": 14}
        for _, rect, foot, _, base in occluders:
            line = base or [(x, min(foot, rect.bottom)) for x in (rect.x, rect.right)]
            draw.line(scaled(*chain.from_iterable(line)), "yellow")
        boxes = [(Rect(0, 0, 8 << level, 8 << level).centred_on(manifest.spawn), "white", "spawn")]
        boxes += [(portal.rect, "cyan", f"to {portal.to}") for portal in manifest.portals]
        for door in manifest.doors:
            if door.line:
                draw.line(scaled(*door.line[0], *door.line[1]), "orange", 2 if door.open else 6)
        boxes += [(door.rect, "orange", "open" if door.open else "") for door in manifest.doors if not door.line]
        for rect, outline, words in boxes:
            left, top, right, bottom = scaled(rect.x, rect.y, rect.right, rect.bottom)
            draw.rectangle((left, top, right, bottom), outline=outline, width=3)
            draw.text((right + 4, top - 4), words, outline, **ink)  # type: ignore[arg-type]
        draw.text((8, 8), KEY, "white", **ink)  # type: ignore[arg-type]
        return canvas

    def _grid(self, path: str) -> Grid:
        return decode_grid((self._folder / path).read_bytes(), self.manifest.cells.shape)
