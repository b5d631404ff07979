"""What Tiled's files say, under the names of its JSON format. Whatever Tiled does without has a default."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Number = Annotated[float, Meta(ge=-1e9, le=1e9)]
Index = Annotated[int, Meta(ge=-(2**24), le=2**24)]
Count = Annotated[int, Meta(ge=0, le=2**24)]
Gid = Annotated[int, Meta(ge=0, lt=2**32)]


class Vector(Struct):
    x: Number = 0
    y: Number = 0


class Labelled(Struct, kw_only=True):
    name: str = ""
    kind: str = ""
    """Its class."""
    properties: dict[str, Any] = {}
    """By their names in lower case, with no spaces or punctuation."""


class Object(Labelled):
    id: int = 0
    x: Number = 0
    y: Number = 0
    width: Number = 0
    height: Number = 0
    rotation: Number = 0
    opacity: Number = 1
    visible: bool = True
    gid: Gid = 0
    ellipse: bool = False
    capsule: bool = False
    point: bool = False
    polygon: list[Vector] | None = None
    polyline: list[Vector] | None = None
    text: Any = None


class Chunk(Struct):
    x: Index = 0
    y: Index = 0
    width: Count = 0
    height: Count = 0
    data: str | list[Gid] = ""


class Layer(Labelled):
    type: str = ""
    visible: bool = True
    opacity: Number = 1
    tintcolor: str = ""
    mode: str = "normal"
    offsetx: Number = 0
    offsety: Number = 0
    parallaxx: Number = 1
    parallaxy: Number = 1
    layers: "list[Layer]" = []
    chunks: list[Chunk] = []
    """A finite layer is one chunk."""
    encoding: str = "csv"
    compression: str = ""
    objects: list[Object] = []
    draworder: str = "topdown"
    image: str = ""
    transparentcolor: str = ""
    repeatx: bool = False
    repeaty: bool = False


class Frame(Struct):
    tileid: Count


class TileDetails(Labelled):
    id: Count = 0
    image: str = ""
    embedded: bytes | None = None
    x: Count = 0
    y: Count = 0
    width: Count = 0
    height: Count = 0
    objectgroup: Layer | None = None
    animation: list[Frame] = []


class TileGrid(Struct):
    """That on which a tileset's collision shapes are drawn."""

    orientation: str = "orthogonal"
    width: Count = 0
    height: Count = 0


class Tileset(Labelled):
    firstgid: Gid = 1
    tilewidth: Count = 0
    tileheight: Count = 0
    margin: Count = 0
    spacing: Count = 0
    image: str = ""
    embedded: bytes | None = None
    transparentcolor: str = ""
    tileoffset: Vector | None = None
    grid: TileGrid | None = None
    objectalignment: str = "unspecified"
    tilerendersize: str = "tile"
    fillmode: str = "stretch"
    tiles: list[TileDetails] = []


class Map(Labelled, kw_only=True):
    orientation: str
    tilewidth: Annotated[int, Meta(ge=1, le=2**16)]
    tileheight: Annotated[int, Meta(ge=1, le=2**16)]
    width: Count = 0
    height: Count = 0
    infinite: bool = False
    renderorder: str = "right-down"
    hexsidelength: Count = 0
    staggeraxis: Literal["x", "y"] = "y"
    staggerindex: Literal["odd", "even"] = "odd"
    skewx: Index = 0
    skewy: Index = 0
    backgroundcolor: str = ""
    tilesets: list[Tileset] = []
    layers: list[Layer] = []


def colour_of(text: str) -> tuple[int, int, int, int] | None:
    """Tiled puts alpha first, if it has any.

    >>> colour_of("#80ff0001"), colour_of("00ff00"), colour_of("")
    ((255, 0, 1, 128), (0, 255, 0, 255), None)
    """
    digits = text.removeprefix("#")
    try:
        alpha, red, green, blue = bytes.fromhex(digits if len(digits) == 8 else f"ff{digits}")
    except ValueError:
        return None
    return red, green, blue, alpha
