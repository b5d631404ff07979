"""The parts of a flat painting are published as shapes alone, so that they cannot go stale."""

import math
from collections.abc import Iterable

import xxhash
from PIL import Image

from fogwalk_format.layout import item_path
from fogwalk_format.occluders import Item, Occluder, part_of_painting

from ..sources.settings import PERSON
from ..sources.source import Part
from .jpeg import ENCODER
from .publish import Output
from .webp import encode_lossless

SHARE = 0.2  # of the painting's bytes
LEAST_BUDGET = 2**15  # bytes; less is not worth saving, however plain the painting
SHAPE_BYTES, PLACE_BYTES = 38, 10  # about what a region spends on each shape, and on each part


def write_front(parts: Iterable[Part], output: Output, scale: float) -> list[Occluder]:
    """Call it once the pictures are written, since the parts have a share of their bytes.

    Scraps, which are too small to hide a person, go last: from the largest, for as long as that share lasts.
    """
    budget = max(SHARE * sum(entry.stamp.size for entry in output.files.values()), LEAST_BUDGET)
    occluders, scraps = [], []
    for part in parts:
        if max(part.shape.size) < PERSON * scale and not part.is_piece:
            scraps.append(part)
        else:
            occluders.append(_write(part, output))
    spent = _spent(occluders)
    if spent > budget:
        output.warnings.append(f"front.png adds {spent / 1000:,.0f} kB, over a fifth of the map; smooth its edges")

    scraps.sort(key=lambda part: math.prod(part.shape.size))
    shapes = {each.item for each in occluders}
    while scraps and spent < budget:
        occluders.append(scrap := _write(scraps.pop(), output))
        spent += PLACE_BYTES if scrap.item in shapes else _spent([scrap])
        shapes.add(scrap.item)
    if scraps:
        side = max(max(part.shape.size) for part in scraps)
        output.warnings.append(f"to save bytes, {len(scraps):,} scraps of front.png, of up to {side} px, are left out")
    return occluders


def _write(part: Part, output: Output) -> Occluder:
    """Parts of the same shape share a file."""
    name = f"front-{xxhash.xxh3_64_hexdigest(part.shape.tobytes(), seed=part.shape.width)}"
    path, made_from = item_path(name), f"{name}-{ENCODER}"
    if not output.keep(path, made_from):
        white = Image.merge("RGBA", [part.shape.convert("L")] * 4)
        output.write(path, encode_lossless(white), made_from)
    mask = Item(name, path, part.shape.size, output.files[path].stamp, is_mask=True)
    return part_of_painting(mask, part.at, part.base)


def _spent(parts: list[Occluder]) -> int:
    shapes = {part.item for part in parts}
    return sum(shape.stamp.size + SHAPE_BYTES for shape in shapes) + PLACE_BYTES * len(parts)
