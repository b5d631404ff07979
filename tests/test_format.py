"""What lets the format grow."""

import json
import zlib

import msgspec
import pytest

from fogwalk import BuildError
from fogwalk.testing import make_map
from fogwalk_format.errors import Damaged
from fogwalk_format.geometry import Rect
from fogwalk_format.patches import start_patch
from fogwalk_format.pictures import decode_grid, decode_levels, decode_pixels
from fogwalk_format.pyramid import Chunk, Pyramid
from fogwalk_format.records import Manifest, Record, Table, parse
from fogwalk_format.regions import Regions
from tests.support import ROOT, manifest_of, occluders_of, regions_of

SAMPLES = ROOT / "tests/samples"


def with_more_keys(value):
    if isinstance(value, dict):
        return {key: with_more_keys(inner) for key, inner in value.items()} | {"novelty": [{"a": 1}]}
    return list(map(with_more_keys, value)) if isinstance(value, list) else value


def changed(file, **changes):
    return json.dumps(json.loads(file.read_bytes()) | changes).encode()


@pytest.mark.parametrize(("path", "kind"), [("sample/map.json", Manifest), ("index.json", Table)])
@pytest.mark.parametrize("version", [1, 2])
def test_unknown_keys_are_ignored_at_every_depth(path, kind, version):
    content = (SAMPLES / f"format-{version}/map" / path).read_bytes()
    assert parse(json.dumps(with_more_keys(json.loads(content))).encode(), kind) == parse(content, kind)


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"format": 99}, "format 99.*upgrade"), ({"needs": ["hex-cells"]}, "needs 'hex-cells'.*upgrade")],
)
def test_a_later_map_says_to_upgrade_and_stays_in_the_table(tmp_path, changes, message):
    make_map(tmp_path, "later", (9, 9))
    manifest = tmp_path / "map/later/map.json"
    manifest.write_bytes(changed(manifest, cell="of another kind", **changes))
    with pytest.raises(Damaged, match=message):
        parse(manifest.read_bytes(), Manifest)
    make_map(tmp_path, "other", (9, 9))
    assert [each.id for each in parse((tmp_path / "map/index.json").read_bytes(), Table).maps] == ["later", "other"]


@pytest.mark.parametrize("version", [1, 2])
def test_each_frozen_map_opens_whole(version):
    folder = SAMPLES / f"format-{version}/map/sample"
    manifest, regions = manifest_of(folder), regions_of(folder)
    pyramid = Pyramid(manifest.size, manifest.chunk)
    assert (manifest.name, len(manifest.painting), manifest.overviews_show_occluders) == ("Sample", 16, version == 2)
    for chunk in pyramid:
        content, region = (folder / pyramid.path(chunk)).read_bytes(), regions[Regions(manifest).listing(chunk)]
        assert region.stages(chunk)[-1].matches(content)
        assert region.stages(chunk._replace(row=1)) == ()
        for stage in region.stages(chunk):
            assert stage.matches(content[: stage.size])
            assert not decode_pixels(content[: stage.size], pyramid.pixels(chunk)).flags.writeable
    [post], [file] = occluders_of(folder), Regions(manifest).under(Rect(0, 0, 50, 50))
    assert regions[file].occluders.within(Rect(0, 0, 50, 50)) == [post]
    assert (post.rect[:2], post.foot) == ((20, 10), post.rect.bottom)
    assert post.item.stamp.matches(content := (folder / post.item.path).read_bytes())
    assert decode_pixels(content, post.item.size).any()
    if version == 1:
        assert (start_patch(manifest), regions[file].patch, post.item.swatch, manifest.thumbnail) == (
            None,
            None,
            None,
            b"",
        )
    else:
        patch, shape = regions[file].patch, manifest.cells.shape
        assert (patch.sight == decode_grid((folder / "sight.png").read_bytes(), shape)).all()
        assert (patch.height == decode_levels((folder / "height.png").read_bytes(), shape)).all()
        assert (start_patch(manifest).brush == patch.brush[start_patch(manifest).block]).all()


def test_the_frozen_flat_painting_opens_whole():
    [part] = occluders_of(folder := SAMPLES / "format-2/map/flat")
    assert (part.rect, part.base[0], part.base[-1], part.item.is_mask) == ((20, 10, 64, 62), (20, 40), (84, 72), True)
    assert part.item.stamp.matches(content := (folder / part.item.path).read_bytes())
    assert decode_pixels(content, part.item.size)[[5, 50], 0, 3].tolist() == [255, 0]


def test_the_frozen_pixel_art_opens_whole():
    folder = SAMPLES / "format-2/map/pixels"
    manifest, [region] = manifest_of(folder), regions_of(folder).values()
    assert (manifest.pixel_art, manifest.scale, manifest.live) == (True, 0.5, False)
    content = (folder / manifest.pyramid.path(Chunk(0, 0))).read_bytes()
    assert [stamp.matches(content) for stamp in region.stages(Chunk(0, 0))] == [True]
    assert decode_pixels(content, (32, 32))[0, :2, :3].tolist() == [[255, 0, 0], [0, 0, 255]]


def test_a_region_may_grow_at_the_end_of_any_record():
    [(file, region)] = regions_of(folder := SAMPLES / "format-2/map/sample").items()
    steps, hashes, items, occluders, cells = msgspec.msgpack.decode(zlib.decompress((folder / file.path).read_bytes()))
    later = [steps, hashes, [[*items[0], "new"]], [[*occluders[0][:4], 0, [1, 2]]], [*cells, 3], [], "more"]
    grown = file.decode(zlib.compress(msgspec.msgpack.encode(later)))
    assert (grown.occluders.all, grown.stages(Chunk(0, 0))) == (region.occluders.all, region.stages(Chunk(0, 0)))


def test_an_older_version_is_converted_where_it_is_read():
    class Before(Record, frozen=True):
        metres: int

    class Now(Record, frozen=True):
        format: int
        centimetres: int

        @classmethod
        def from_older(cls, content, version):
            return cls(2, 100 * msgspec.json.decode(content, type=Before).metres)

    assert parse(b'{"format": 1, "metres": 3}', Now, 2) == parse(b'{"format": 2, "centimetres": 300}', Now, 2)
    for bad in (b'{"format": 1}', b'{"format": 0, "metres": 3}', b'{"format": 3, "centimetres": 3}'):
        with pytest.raises(Damaged):
            parse(bad, Now, 2)


@pytest.mark.parametrize(
    ("toml", "meant"),
    [
        ("spwan = [1, 2]", "spawn"),
        ("[[door]]\narea = [0, 0, 5, 5]\nopne = true", "open"),
        ('[[portal]]\narea = [0, 0, 5, 5]\nto = "a"\narive = [1, 1]', "arrive"),
        ('[[marker]]\nknid = "a"\nat = [1, 1]', "kind"),
        ('[[occluder]]\nitem = "a"\nat = [1, 1]\nfeet = 3', "foot"),
        ('[tiled]\ncolision = ["a"]', "collision"),
    ],
)
def test_files_that_people_write_stay_strict(tmp_path, toml, meant):
    with pytest.raises(BuildError, match=f"did you mean `{meant}`"):
        make_map(tmp_path, size=(9, 9), toml=toml)
