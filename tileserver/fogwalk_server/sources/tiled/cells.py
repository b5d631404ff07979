"""The tiles of a tile layer, as arrays."""

import base64
import zlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.errors import BuildError

from .records import Chunk, Layer

MAX_TILES = 2**26  # in one layer

Integers = NDArray[np.int64]


class Cells(NamedTuple):
    """Those that are not empty."""

    cols: Integers
    rows: Integers
    gids: Integers

    def where(self, chosen: NDArray[np.integer | np.bool_]) -> "Cells":
        return Cells(self.cols[chosen], self.rows[chosen], self.gids[chosen])

    def distinct(self) -> set[int]:
        """Their GIDs."""
        return set(self.gids.tolist())

    def by_gid(self) -> list[tuple[int, Integers]]:
        """Each GID, and the indices of its cells."""
        order = self.gids.argsort(kind="stable")
        gids, starts = np.unique(self.gids[order], return_index=True)
        return list(zip(gids.tolist(), np.split(order, starts)[1:], strict=True))


def cells_of(layer: Layer) -> Cells:
    if sum(chunk.width * chunk.height for chunk in layer.chunks) > MAX_TILES:
        raise BuildError(f"the layer {layer.name!r} has more than the limit of {MAX_TILES:,} tiles")
    parts = [np.empty((3, 0), np.int64)]
    for chunk in layer.chunks:
        if not chunk.data:
            continue
        try:
            gids = _decode(chunk, layer).reshape(chunk.height, chunk.width)
        except (ValueError, OverflowError, zlib.error) as error:
            raise BuildError(f"the tiles of the layer {layer.name!r} are damaged: {error}") from None
        rows, cols = np.nonzero(gids)
        parts.append(np.array([cols + chunk.x, rows + chunk.y, gids[rows, cols]], np.int64))
    return Cells(*np.hstack(parts))


def _decode(chunk: Chunk, layer: Layer) -> NDArray[np.uint32]:
    if isinstance(chunk.data, list):
        return np.array(chunk.data, np.uint32)
    if layer.encoding != "base64":
        return np.array(chunk.data.rstrip(",").split(","), np.uint32)
    content, most = base64.b64decode(chunk.data), 4 * chunk.width * chunk.height + 4
    if layer.compression == "zstd":
        content = _unzstd(content, most)
    elif layer.compression:
        content = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(content, most)  # It takes gzip too.
    return np.frombuffer(content, "<u4")


def _unzstd(content: bytes, most: int) -> bytes:
    import zstandard  # Few maps need it.

    try:
        return bytes(zstandard.ZstdDecompressor().stream_reader(content).read(most))
    except zstandard.ZstdError as error:
        raise ValueError(error) from None
