"""Bytes against visible error, for published maps beside plain JPEG. It needs `pip install ssimulacra2`.

    python -m tests.benchmarks.jpeg SOURCE...

Each source is built, and the finished picture, which is its chunks with its occluders over them, is compared with
the original. The peer is baseline JPEG of quality 80, with occluders that have lost nothing. SSIMULACRA 2 is taken
on a view at the spawn and on three at random. Shortfall is how far the grey SSIM of the bare ground,
over blocks of 8x8, is below that of the whole painting as one such JPEG.
"""

import sys
import tempfile
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image
from ssimulacra2 import compute_ssimulacra2

from fogwalk import build
from fogwalk_format.geometry import Rect
from fogwalk_format.pictures import decode_pixels
from fogwalk_format.pyramid import Pyramid
from fogwalk_format.regions import Regions
from fogwalk_server.sources import read_source
from tests.benchmarks.pictures import as_file, painting_of, similarity, with_occluders
from tests.benchmarks.report import heading, row
from tests.support import manifest_of, occluders_of, regions_of

VIEW = Rect(0, 0, 1280, 720)
STEPS = ["thumbnail", "minimap", "stage 1", "stage 2", "stage 3", "whole", "peer"]


def box(rect):
    return tuple(round(edge) for edge in (rect.x, rect.y, rect.right, rect.bottom))


class Trial:
    def __init__(self, source, res):
        self.source, self.folder = read_source(source), build(source, res).folder
        self.manifest = manifest_of(self.folder)
        self.pyramid = Pyramid(self.manifest.size, self.manifest.chunk)
        self.chunks = self.pyramid.under(self.pyramid.bounds, 0)
        self.painting = painting_of(self.source)

    def stages(self):
        """For each whole chunk: the bytes of its four stages, and the shortfall at each step."""
        regions, index = regions_of(self.folder), Regions(self.manifest)
        plain = Image.open(as_file(self.painting, "JPEG", quality=80))
        overviews = [Image.open(BytesIO(self.manifest.thumbnail)), Image.open(self.folder / "mini.jpg")]
        stretched = [each.convert("L").resize(self.painting.size, Image.Resampling.BILINEAR) for each in overviews]
        for chunk in self.chunks:
            if (size := self.pyramid.pixels(chunk)) != self.manifest.chunk:
                continue
            sizes = [stage.size for stage in regions[index.listing(chunk)].stages(chunk)]
            sizes += sizes[-1:] * (4 - len(sizes))
            area, content = box(self.pyramid.rect(chunk)), (self.folder / self.pyramid.path(chunk)).read_bytes()
            shown = [each.crop(area) for each in stretched]
            shown += [Image.fromarray(decode_pixels(content[:end], size)) for end in sizes]
            original = self.painting.crop(area)
            shown.append(Image.open(as_file(original, "JPEG", quality=80)))
            good = similarity(plain.crop(area), original)
            yield *sizes, *(1 - similarity(each, original) / good for each in shown)

    def finished(self):
        """Our bytes as a share of the peer's, both scores at the spawn, and the least lead that we have in a view."""
        ours, theirs = self.painting.copy(), self.painting.copy()
        our_bytes = their_bytes = 0
        for chunk in self.chunks:
            area, file = box(self.pyramid.rect(chunk)), self.folder / self.pyramid.path(chunk)
            plain = as_file(self.painting.crop(area), "JPEG", quality=80)
            our_bytes, their_bytes = our_bytes + file.stat().st_size, their_bytes + plain.tell()
            ours.paste(Image.open(file), area)
            theirs.paste(Image.open(plain), area)
        original, theirs = (with_occluders(ground, self.source, self.folder) for ground in (self.painting, theirs))
        for item, rect, *_ in occluders_of(self.folder):
            published = Image.open(self.folder / item.path).convert("RGBA")
            ours.paste(published, box(rect)[:2], published)
        scores = []
        for centre in [self.manifest.spawn, *np.random.default_rng(0).random((3, 2)) * self.manifest.size]:
            view = box(VIEW.centred_on(centre).slid_into(self.pyramid.bounds))
            pairs = ((as_file(original.crop(view)), as_file(each.crop(view))) for each in (ours, theirs))
            scores.append([compute_ssimulacra2(*pair) for pair in pairs])
        return our_bytes / their_bytes, *scores[0], min(ours - theirs for ours, theirs in scores)


def stage_row(name, chunks):
    first, second, third, whole, *shortfalls = np.mean(chunks, axis=0).tolist()
    row(name, whole / 1000, first / whole, second / whole, third / whole, *(100 * each for each in shortfalls))


def main(sources):
    staged = {}
    heading("The finished picture", "x bytes", "score", "peer's", "least lead")
    for source in map(Path, sources):
        with tempfile.TemporaryDirectory() as res:
            trial = Trial(source, res)
            row(source.stem, *trial.finished())
            staged[source.stem] = np.array(list(trial.stages()))
    heading("Shares of bytes, and shortfall in %", "kB a chunk", "to stage 1", "to stage 2", "to stage 3", *STEPS)
    for name, chunks in staged.items():
        stage_row(name, chunks)
    chunks = np.vstack(list(staged.values()))
    for low, high in [(0, 4), (4, 10), (10, 20), (20, 30), (30, 40), (40, 1000)]:
        if len(some := chunks[(low * 1000 <= chunks[:, 3]) & (chunks[:, 3] < high * 1000)]):
            stage_row(f"{len(some)} chunks of {low} to {high} kB", some)


if __name__ == "__main__":
    main(sys.argv[1:])
