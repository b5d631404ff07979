"""Read artists' pictures with libvips, top to bottom, so that none need be whole in memory."""

import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyvips
from PIL import BmpImagePlugin, Image, ImageFile, TiffImagePlugin
from PIL.TiffImagePlugin import BITSPERSAMPLE, EXTRASAMPLES, PHOTOMETRIC_INTERPRETATION

from fogwalk_format.errors import BuildError
from fogwalk_format.geometry import Size
from fogwalk_format.pictures import START_OF_IMAGE, Pixels
from fogwalk_format.records import MAX_SIDE

from .source import Colour

MAX_PIXELS = 2**30
HEAD_BYTES = 2**16
SMALL_JPEG = 2**24  # bytes; it is read at once, which is quicker than in the 4 kB pieces that libvips asks for
FETCH_PIXELS = 2**17  # libvips keeps several times what it is asked for at once, and slows down with it.
LAB, BIG_TIFF = 8, 43  # as a TIFF says them

pyvips.cache_set_max(0)  # Its cache keeps pictures open, and Windows then lets nobody replace or delete them.


class Art:
    """A picture as a viewer would show it: upright, in 8-bit sRGB. Making one reads only its header."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        """With `content`, the path is only for messages."""
        self.path, self._content = path, content
        if content is None and not path.exists():
            raise BuildError(f"{path} is missing")
        with self._reading():
            self._beyond_vips = _beyond_vips(path)
            if self._beyond_vips:
                with self._beyond_vips(path) as opened:
                    self._orientation, (width, height) = 1, opened.size
            else:
                header = self._open("sequential")
                self._orientation, width, height = _orientation(header), header.width, header.height
        self.size: Size = (height, width) if self._orientation > 4 else (width, height)
        if max(self.size) > MAX_SIDE or width * height > MAX_PIXELS:
            raise BuildError(
                f"{path} is {width}x{height} px; the limits are {MAX_SIDE} a side and {MAX_PIXELS:,} in all"
            )

    def strips(self, height: int, *, over: Colour | None = None) -> Iterator[Pixels]:
        """Full-width strips: RGB, then alpha if there is any, unless it is laid `over` a colour."""
        with self._reading():
            image = self._shown()
            image = image.flatten(background=over) if over and image.hasalpha() else image
            region, step = pyvips.Region.new(image), max(FETCH_PIXELS // image.width // 8, 1) * 8
            for top in range(0, image.height, height):
                strip = np.empty((min(height, image.height - top), image.width, image.bands), np.uint8)
                for start in range(0, len(strip), step):
                    rows = strip[start : start + step]
                    rows.data.cast("B")[:] = region.fetch(0, top + start, image.width, len(rows))
                yield strip

    def is_lossy(self) -> bool:
        """Whether it is a JPEG or a lossy WebP. In a WebP, a colour profile may come before the pixels."""
        with self._reading():
            head = self._content[:HEAD_BYTES] if self._content else _head(self.path, HEAD_BYTES)
        return head.startswith(START_OF_IMAGE) or (head[8:12] == b"WEBP" and b"VP8 " in head)

    def whole(self) -> Pixels:
        [pixels] = self.strips(self.size[1])
        return pixels

    def _open(self, access: str) -> pyvips.Image:
        """Through a source, because libvips reads "[...]" in a file's name as options."""
        if self._content:
            source = pyvips.Source.new_from_memory(self._content)
        elif self.path.suffix.lower() not in (".jpg", ".jpeg"):
            source = pyvips.Source.new_from_file(str(self.path))
        elif self.path.stat().st_size <= SMALL_JPEG:
            source = pyvips.Source.new_from_memory(self.path.read_bytes())
        else:  # Given a JPEG's name, it would map all of it into memory.
            file, source = self._files.enter_context(self.path.open("rb")), pyvips.SourceCustom()
            source.on_read(file.read)
            source.on_seek(file.seek)
        # libtiff's limit on memory would refuse the layers that Photoshop keeps in a tag.
        options = {"unlimited": True} if _is_tiff(self.path) else {}
        return pyvips.Image.new_from_source(source, "", access=access, fail_on="error", **options)

    def _shown(self) -> pyvips.Image:
        if self._beyond_vips:
            with self._beyond_vips(self.path) as opened:
                pixels = np.asarray(opened.convert("RGB" if opened.mode == "LAB" else "RGBA"))
            return pyvips.Image.new_from_array(pixels, interpretation="srgb")
        image = self._open("sequential" if self._orientation == 1 else "random")
        image = image[: image.bands - _spare_channels(self.path)].copy()
        image.set_type(pyvips.GValue.gint_type, "orientation", self._orientation)
        image = image.autorot()
        if image.get_typeof("icc-profile-data") and not _is_srgb(image):
            image = image.icc_transform("srgb", depth=8)
        elif image.interpretation == "cmyk" and image.format == "uchar":  # With no profile, do as browsers do.
            light = image[:4].invert()
            rgb = (light[:3] * light[3] / 255 + 0.5).cast("uchar")
            image = (rgb.bandjoin(image[4]) if image.bands > 4 else rgb).copy(interpretation="srgb")
        image = image.colourspace("srgb")
        return image[:4] if image.bands > 4 else image

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with ExitStack() as self._files:
                yield
        except (pyvips.Error, OSError, SyntaxError, ValueError) as error:
            cause = str(getattr(error, "detail", "") or error).strip().partition("\n")[0]
            raise BuildError(f"{self.path} is not a whole PNG, JPEG, WebP, TIFF or BMP picture ({cause})") from None


def read_rgba(file: Path) -> Image.Image:
    return Image.fromarray(Art(file).whole()).convert("RGBA")


def _beyond_vips(path: Path) -> type[ImageFile.ImageFile] | None:
    """The libvips in the wheels reads neither BMP nor 8-bit Lab TIFF, so Pillow does."""
    tags = _tiff_tags(path)
    if tags.get(PHOTOMETRIC_INTERPRETATION) == LAB and tags.get(BITSPERSAMPLE) == (8, 8, 8):
        return TiffImagePlugin.TiffImageFile
    return BmpImagePlugin.BmpImageFile if path.suffix.lower() == ".bmp" else None


def _head(path: Path, length: int) -> bytes:
    with path.open("rb") as file:
        return file.read(length)


def _is_tiff(path: Path) -> bool:
    return path.is_file() and _head(path, 4) in TiffImagePlugin.PREFIXES


def _tiff_tags(path: Path) -> Mapping[int, Any]:
    """None for any other kind of picture. They are read alone, since Pillow opens only some TIFFs."""
    if not _is_tiff(path):
        return {}
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        header = file.read(16).ljust(16)
        tags = TiffImagePlugin.ImageFileDirectory_v2(header if header[2] == BIG_TIFF else header[:8])
        file.seek(tags.next)
        tags.load(file)
        return {tag: tags[tag] for tag in (PHOTOMETRIC_INTERPRETATION, BITSPERSAMPLE, EXTRASAMPLES) if tag in tags}


def _spare_channels(path: Path) -> int:
    """How many of a TIFF's last channels are not alpha, but such things as a saved selection."""
    extras = _tiff_tags(path).get(EXTRASAMPLES, ())
    return len(extras) - any(extras[:1])


def _orientation(image: pyvips.Image) -> int:
    if image.get_typeof("orientation"):
        return int(image.get("orientation"))
    found = image.get_typeof("xmp-data") and re.search(rb'tiff:Orientation(?:="|>)([1-8])', image.get("xmp-data"))
    return int(found[1]) if found else 1


def _is_srgb(image: pyvips.Image) -> bool:
    """Most profiles are some form of sRGB, and converting takes longer than all the rest of a build."""
    if image.interpretation != "srgb":
        return False
    colours = np.mgrid[0:256:17, 0:256:17, 0:256:17].reshape(3, 1, -1).T.astype(np.uint8)
    probe = pyvips.Image.new_from_array(colours, interpretation="srgb").copy()
    probe.set_type(pyvips.GValue.blob_type, "icc-profile-data", image.get("icc-profile-data"))
    return bool((probe.icc_transform("srgb") - probe).abs().max() <= 1)
