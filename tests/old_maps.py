"""Maps in format 1, which the builder no longer writes."""

import json
from pathlib import Path

from PIL import Image

from fogwalk.testing import make_map
from fogwalk_format.records import Manifest, Stamp, pack_stamps, parse


def make_old_map(res, map_id, size, items, placements):
    """Publish bare ground, and then list it the old way with occluders on it. A placement is (item, [x, y])."""

    def stamp(path):
        found = Stamp.of((folder / path).read_bytes())
        return found.hash, found.size

    make_map(res, map_id, size)
    folder = Path(res, "map", map_id)
    manifest = parse((folder / "map.json").read_bytes(), Manifest)
    pyramid = manifest.pyramid
    chunks = [chunk for level in range(len(pyramid.levels)) for chunk in pyramid.under(pyramid.bounds, level)]
    stamps = [Stamp(*stamp(pyramid.path(chunk))) for chunk in sorted(chunks, key=pyramid.number)]
    (folder / "chunks.bin").write_bytes(pack_stamps(stamps))

    (folder / "item").mkdir(exist_ok=True)
    for name, pixels in items.items():
        Image.fromarray(pixels).save(folder / f"item/{name}.png")
    listed = {name: {"size": each.shape[1::-1], "file": stamp(f"item/{name}.png")} for name, each in items.items()}
    occluders = [{"item": item, "at": at} for item, at in placements]
    (folder / "occluders.json").write_text(json.dumps({"items": listed, "occluders": occluders}))

    paths = ("mini.jpg", "walk.png", "sight.png", "chunks.bin", "occluders.json")
    old = {"format": 1, "name": map_id, "size": size, "chunk": manifest.chunk, "cell": manifest.cell, "spawn": (0, 0)}
    (folder / "map.json").write_text(json.dumps(old | {"files": {Path(path).stem: stamp(path) for path in paths}}))
