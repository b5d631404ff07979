"""Stages, items, overviews and regions."""

import json
import shutil
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image

from fogwalk import build
from fogwalk.testing import make_map
from fogwalk_format.geometry import Rect
from fogwalk_format.patches import start_patch
from fogwalk_format.pictures import decode_grid, decode_levels, decode_pixels
from fogwalk_format.pyramid import Chunk, Pyramid
from fogwalk_format.records import Stamp
from fogwalk_format.regions import Regions
from fogwalk_server.builder import chunks, items
from tests.support import ROOT, difference, manifest_of, occluders_of, picture, regions_of, snapshot, solid, stitched

RED, BLUE = solid((220, 20, 20, 255), (200, 200)), solid((20, 20, 220, 255), (200, 200))


def noise(shape, low=0, high=256):
    return np.random.default_rng(0).integers(low, high, shape, np.uint8)


def placing(*occluders):
    return "".join(f'[[occluder]]\nitem = "{item}"\nat = [{x}, {y}]\nfoot = {foot}\n' for item, x, y, foot in occluders)


def published(folder):
    return {path: content for path, content in snapshot(folder).items() if path.name != ".built.json"}


def stages_of(folder, chunk):
    return regions_of(folder)[Regions(manifest_of(folder)).listing(chunk)].stages(chunk)


@pytest.mark.parametrize("quality", [60, 80, 95])
def test_each_stage_is_a_sharper_picture_in_the_right_colours(tmp_path, quality):
    painting = noise((300, 500, 1), 0, 90).repeat(3, axis=2)
    painting[:, np.arange(500) // 8 % 2 == 0, 0] += 120  # Stripes too narrow for the mean colour of a block to show.
    make_map(tmp_path, painting=painting, toml=f"quality = {quality}")
    content, stages = (tmp_path / "map/test/0/0.jpg").read_bytes(), stages_of(tmp_path / "map/test", Chunk(0, 0))
    assert len(stages) == 4 and stages[-1] == Stamp.of(content)
    assert all(stage.matches(content[: stage.size]) and not stage.matches(bytes(stage.size)) for stage in stages)
    pictures = [decode_pixels(content[: stage.size], (500, 300)).astype(int) for stage in stages]
    assert all(difference(a, painting) > difference(b, painting) for a, b in pairwise(pictures))
    assert pictures[0][..., :3].mean(axis=(0, 1)) == pytest.approx(painting.mean(axis=(0, 1)), abs=4)
    redness = pictures[1][..., 0] - pictures[1][..., 1]
    assert redness[:, 3::16].mean() > 100 > 20 > redness[:, 11::16].mean()


def test_a_small_chunk_has_one_stage_and_so_has_a_precut_one(tmp_path):
    make_map(tmp_path, painting=solid((9, 99, 9), (500, 300)))
    (tmp_path / "cut/0").mkdir(parents=True)
    Image.fromarray(noise((300, 500, 3))).save(tmp_path / "cut/0/0.jpg", progressive=True)
    for folder in (tmp_path / "map/test", build(tmp_path / "cut", tmp_path).folder):
        assert stages_of(folder, Chunk(0, 0)) == (Stamp.of((folder / "0/0.jpg").read_bytes()),)


def test_every_quality_builds_even_from_noise_and_more_costs_more(tmp_path):
    sizes = []
    for quality in (1, 30, 80, 100):
        make_map(
            tmp_path,
            painting=noise((512, 512, 3), 0, 2) * 255,
            toml=f"quality = {quality}\nchunk = [512, 512]\npixel_art = false",
        )
        sizes.append(stages_of(tmp_path / "map/test", Chunk(0, 0))[-1].size)
    assert sizes == sorted(set(sizes))


@pytest.mark.parametrize("size", [(600, 500), (2200, 900)])
def test_overviews_have_the_occluders_in_foot_order_and_level_0_is_bare(tmp_path, size):
    x, y = size[0] // 2 - 200, size[1] // 2  # On the larger map, where four quads meet.
    toml = placing(("red", x, y, 900), ("blue", x + 100, y + 20, 800), ("blue", -150, -150, 50))
    painting = make_map(tmp_path, size=size, items={"red": RED, "blue": BLUE}, toml=toml)
    folder, whole = tmp_path / "map/test", Image.fromarray(painting)
    for pixels, at in [(BLUE, (-150, -150)), (BLUE, (x + 100, y + 20)), (RED, (x, y))]:
        whole.paste(Image.fromarray(pixels), at)
    assert difference(stitched(folder), painting) < 4
    thumbnail = decode_pixels(manifest_of(folder).thumbnail, (64, 64), exact=False)
    for overview in [thumbnail, picture(folder / "mini.jpg"), *(stitched(folder, z.name) for z in folder.glob("z*"))]:
        for point in [(x + 150, y + 100), (x + 250, y + 100)]:
            col, row = (np.array(point) * overview.shape[1] / size[0]).astype(int)
            assert np.abs(overview[row, col, :3] - np.array(whole.getpixel(point))).max() < 60
        assert difference(overview, np.asarray(whole.resize(overview.shape[1::-1], Image.Resampling.BOX))) < 15


def test_a_rebuild_after_an_occluder_changes_encodes_only_what_shows_it(tmp_path, monkeypatch):
    def publish(res, x, blue):
        toml = 'name = "Same"\n' + placing(("red", x, 50, 300), ("blue", 2100, 700, 900))
        make_map(tmp_path / res, size=(2500, 1000), items={"red": RED, "blue": blue}, toml=toml)
        return published(tmp_path / res / "map/test")

    encoded, save, encode = [], chunks.save, items.encode_item
    monkeypatch.setattr(chunks, "save", lambda *given: encoded.append(given[2].parts[-3:]) or save(*given))
    monkeypatch.setattr(items, "encode_item", lambda *given: encoded.append("item") or encode(*given))
    publish("a", 50, BLUE)
    for x, blue, count in [(60, BLUE, 3), (60, BLUE // 2, 4)]:  # Levels 1 and 2, the minimap, and then the item.
        encoded.clear()
        rebuilt = publish("a", x, blue)
        assert len(encoded) == count, encoded
        assert rebuilt == publish(f"fresh{count}", x, blue)


def test_a_rebuild_over_format_1_leaves_nothing_of_it(tmp_path):
    folder = shutil.copytree(ROOT / "tests/samples/format-1/map", tmp_path / "a/map") / "sample"
    stamps = {path.as_posix(): Stamp.of(content) for path, content in snapshot(folder).items()}
    receipt = {"files": {path: [[each.hash, each.size], ""] for path, each in stamps.items()}}
    (folder / ".built.json").write_text(json.dumps(receipt | {"source": "s", "painting": "p"}))
    for res in "ab":
        make_map(tmp_path / res, "sample", (700, 80), toml='name = "Sample"')
    assert published(folder) == published(tmp_path / "b/map/sample")


def test_items_have_no_fringe_pixel_art_has_no_loss_and_swatches_cover(tmp_path):
    disc = np.hypot(*(np.mgrid[:120, :120] - 59.5)) < 55
    painted = solid((0, 255, 0, 0), (120, 120))
    painted[disc] = noise((disc.sum(), 4), 0, 8) + np.array([210, 40, 40, 0], np.uint8)
    painted[disc, 3] = 255
    art = noise((6, 4))[noise((40, 40), 0, 6)] | np.array([0, 0, 0, 255], np.uint8)
    sources = {"painted": painted, "art": art, "glass": solid((0, 0, 255, 102), (400, 30))}
    make_map(tmp_path, size=(500, 200), items=sources, toml=placing(*((name, 0, 0, 9) for name in sources)))
    listed = {each.item.name: each.item for each in occluders_of(tmp_path / "map/test")}
    assert list(listed) == list(sources)
    shown = {
        name: decode_pixels((tmp_path / "map/test" / item.path).read_bytes(), item.size)
        for name, item in listed.items()
    }
    assert (shown["art"] == art).all()
    assert (shown["painted"][..., 3] == painted[..., 3]).all()
    assert np.abs(shown["painted"].astype(int) - painted)[disc].max() < 20
    swatch = listed["painted"].swatch
    assert np.abs(swatch[2, :] - np.array([213, 43, 43, 255])).max() < 12
    assert swatch[0, 0, 3] < 128 and (swatch[..., :3] <= swatch[..., 3:]).all() and not swatch.flags.writeable
    assert listed["glass"].swatch.tolist() == [[[0, 0, 102, 102]] * 12] * 2


@pytest.mark.parametrize(("chunk", "cell", "side"), [((500, 300), 10, 2048), ((32, 48), 7, 256), ((2048, 99), 3, 1536)])
def test_regions_share_out_every_chunk_occluder_and_cell(tmp_path, chunk, cell, side):
    source, size = tmp_path / "source", (2300, 2100)
    (source / "item").mkdir(parents=True)
    Image.new("RGB", size, "green").save(source / "map.tif")
    Image.fromarray(RED).save(source / "item/red.png")
    for number, name in enumerate(["sight", "brush", "height"]):
        Image.fromarray(np.roll(noise((21, 23)), number)).save(source / f"{name}.png")
    places = [("red", x + 0.5, y, 5) for x, y in noise((40, 2)).astype(int) * 8] + [("red", side - 9, side - 9, 5)] * 2
    (source / "map.toml").write_text(f"chunk = {list(chunk)}\ncell = {cell}\nspawn = [2000, 9]\n{placing(*places)}")
    folder = build(source, tmp_path).folder
    manifest, regions = manifest_of(folder), regions_of(folder)
    index = Regions(manifest)
    assert manifest.region == side
    for each in Pyramid(size, chunk):
        listing = [file for file, region in regions.items() if region.stages(each)]
        assert listing == [index.listing(each)]
        assert regions[listing[0]].stages(each)[-1].matches((folder / Pyramid(size, chunk).path(each)).read_bytes())

    occluders = occluders_of(folder)
    assert [each.rect[:2] for each in occluders] == [(x, y) for _, x, y, _ in places]
    for area in [Rect(side - 1, side - 1, 1, 1), Rect(side, side, 1, 1), Rect(-99, 300, 1800, 900)]:
        found = {each for file in index.under(area) for each in regions[file].occluders.within(area)}
        assert found == {each for each in occluders if each.rect.overlaps(area)}

    start, covered = start_patch(manifest), np.zeros(manifest.cells.shape, bool)
    assert start.sight.shape[0] == 65 + 9 // cell and start.block.cols.start == 2000 // cell - 64
    for name, decode in [("sight", decode_grid), ("brush", decode_grid), ("height", decode_levels)]:
        whole = decode((folder / f"{name}.png").read_bytes(), manifest.cells.shape)
        for patch in [start, *(region.patch for region in regions.values())]:
            assert np.array_equal(getattr(patch, name), whole[patch.block]) and not getattr(patch, name).flags.writeable
            covered[patch.block] = True
    assert covered.all()


def test_the_painting_has_a_digest_of_its_own_and_a_small_thumbnail(tmp_path):
    def manifest(painting, toml=""):
        make_map(tmp_path, painting=painting, toml=toml)
        return manifest_of(tmp_path / "map/test")

    painting = noise((64, 64, 3)).repeat(10, axis=0).repeat(10, axis=1)
    first = manifest(painting)
    assert 0 < len(first.thumbnail) <= 1100
    assert manifest(painting, 'name = "Other"').thumbnail == first.thumbnail
    assert manifest(painting, "quality = 50\nchunk = [99, 99]").painting == first.painting
    painting[-1, -1] ^= 1
    assert manifest(painting).painting != first.painting
