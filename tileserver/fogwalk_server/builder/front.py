"""The parts of a flat painting are published as shapes alone, so that they cannot go stale."""

from collections.abc import Iterable

import numpy as np
import xxhash

from fogwalk_format.layout import item_path
from fogwalk_format.occluders import Item, Occluder, part_of_painting

from ..sources.source import Part
from .jpeg import ENCODER
from .publish import Output
from .webp import encode_webp


def write_front(parts: Iterable[Part], output: Output) -> list[Occluder]:
    """Parts of the same shape share a file."""
    occluders = []
    for at, shape, base in parts:
        name = f"front-{xxhash.xxh3_64_hexdigest(shape.tobytes(), seed=shape.width)}"
        path, made_from = item_path(name), f"{name}-{ENCODER}"
        if path not in output.files and not output.keep(path, made_from):
            white = np.asarray(shape.convert("L"))[..., None].repeat(4, axis=2)
            output.write(path, encode_webp(white, lossless=True), made_from)
        mask = Item(name, path, shape.size, output.files[path].stamp, is_mask=True)
        occluders.append(part_of_painting(mask, at, base))
    return occluders
