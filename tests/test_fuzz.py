"""Bad bytes give our own errors. FUZZ_ROUNDS=200000 makes this a long run."""

import os
import random
import re
import struct
import zlib
from contextlib import suppress
from functools import partial
from io import BytesIO

import msgspec
import pytest
from PIL import Image

from fogwalk import FogwalkError
from fogwalk.route import Route
from fogwalk.saves import read_export
from fogwalk.saves.records import read_fog_1, read_save, read_terrain_1, read_wipe
from fogwalk_format.errors import Damaged
from fogwalk_format.patches import start_patch
from fogwalk_format.pictures import decode_grid, decode_levels, decode_pixels
from fogwalk_format.pyramid import Chunk, Pyramid
from fogwalk_format.records import Manifest, Table, parse
from fogwalk_format.regions import Regions
from fogwalk_server.netsim.spec import parse_fault, parse_link
from fogwalk_server.sources.settings import read_settings
from tests.support import ROOT, manifest_of

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1000))
SAMPLES = ROOT / "tests/samples/format-1"
OLD_MAP, MAP = SAMPLES / "map/sample", ROOT / "tests/samples/format-2/map/sample"
MANIFEST = manifest_of(MAP)
REGION = Regions(MANIFEST).listing(Chunk(0, 0))
FLAT = MAP.with_name("flat")
FLAT_REGION = Regions(manifest_of(FLAT)).listing(Chunk(0, 0))
SAVES = ROOT / "tests/samples/format-2/saves"
ODDITIES = [
    b"",
    b"0",
    b"-1",
    b"1e999",
    b"9" * 5000,
    b"0.0000001",
    b"NaN",
    b"null",
    b"[]",
    b'"',
    b"[" * 5000,
    b"\0",
    b"\xff",
]
ODDITIES += [b'"\\ud800"', "٣²".encode(), b",", b"\n", b"=", b"../", b"inf"]


def mutated(content, dice):
    for _ in range(dice.randint(1, 3)):
        words = [match.span() for match in re.finditer(rb"[\d.]+|\w+|.", content, re.S)] or [(0, 0)]
        (start, stop), other = dice.choice(words), dice.choice(words)
        new = dice.choice([dice.choice(ODDITIES), dice.choice(ODDITIES), content[slice(*other)], dice.randbytes(1)])
        content = content[:start] + new + content[stop:] if dice.random() < 0.95 else content[:start]
    return content


def use_link(text):
    if link := parse_link(text).link:
        assert link.time_of(link.total_by(1) + 1500) >= 0


def use_route(file):
    assert Route.read(file).at(1) == Route.read(file).at(1)  # Not NaN.


def text_of(file):
    return file.read_bytes().decode(errors="surrogateescape")


def use_manifest(file):
    manifest = parse(file.read_bytes(), Manifest)
    assert len(Pyramid(manifest.size, manifest.chunk)) and Regions(manifest).all()
    start_patch(manifest)


def use_region(decode, file):
    region = decode(file.read_bytes())
    region.stages(Chunk(0, 1))
    region.occluders.within(MANIFEST.cells.bounds)


def decoding(decode, *arguments, **options):
    return lambda file: decode(file.read_bytes(), *arguments, **options)


FIRST_STAGE = REGION.decode((MAP / REGION.path).read_bytes()).stages(Chunk(0, 0))[0]
PARSERS = {
    "manifest 1": (OLD_MAP / "map.json", use_manifest),
    "manifest": (MAP / "map.json", use_manifest),
    "table": (SAMPLES / "map/index.json", lambda file: parse(file.read_bytes(), Table)),
    **{
        each.path: (OLD_MAP / each.path, partial(use_region, each.decode))
        for each in Regions(manifest_of(OLD_MAP)).all()
    },
    "region": (MAP / REGION.path, partial(use_region, REGION.decode)),
    "inside a region": (
        zlib.decompress((MAP / REGION.path).read_bytes()),
        partial(use_region, lambda content: REGION.decode(zlib.compress(content))),
    ),
    "inside a region with parts": (
        zlib.decompress((FLAT / FLAT_REGION.path).read_bytes()),
        partial(use_region, lambda content: FLAT_REGION.decode(zlib.compress(content))),
    ),
    "stage": ((MAP / "0/0.jpg").read_bytes()[: FIRST_STAGE.size], decoding(decode_pixels, (500, 80))),
    "mini": (OLD_MAP / "mini.jpg", decoding(decode_pixels, (1024, 1024), exact=False)),
    "thumbnail": (MANIFEST.thumbnail, decoding(decode_pixels, (1024, 1024), exact=False)),
    "item": (MAP / "item/post.webp", decoding(decode_pixels, (30, 50))),
    "grid": (MAP / "walk.png", decoding(decode_grid, MANIFEST.cells.shape)),
    "levels": (MAP / "height.png", decoding(decode_levels, MANIFEST.cells.shape)),
    "exploration": (next(SAMPLES.rglob("*.fog")), lambda file: read_fog_1(file.read_bytes())),
    "terrain": (next(SAMPLES.rglob("*.terrain")), lambda file: read_terrain_1(file.read_bytes())),
    "save": (next(SAVES.rglob("*.save")), lambda file: read_save(file.read_bytes())),
    "wiped": (next(SAVES.rglob("wiped.json")), lambda file: read_wipe(file.read_bytes())),
    "export": (SAVES / "exported.json", lambda file: read_export(file.read_bytes())),
    "link": (b"1600kbit,150ms,jitter=5ms,outage=1s+2.5s", lambda file: use_link(text_of(file))),
    "fault": (b"drip,size=64,seconds=0.5,chance=0.1,first=2,path=*.jpg", lambda file: parse_fault(text_of(file))),
    "trace": (b"0\n3\n3\n17\n40\n", lambda file: use_link(str(file))),
    "route": (b'{"points": [[0, 900, 700], [2.5, 950, 700]]}', use_route),
    "toml": (b'spawn = [1, 2]\nbackground = "red"\n[[portal]]\narea = [0, 0, 5, 5]\nto = "a"\n', read_settings),
}


@pytest.mark.parametrize("name", PARSERS)
def test_bad_bytes_give_our_own_errors(name, tmp_path):
    (sample, use), dice, file = PARSERS[name], random.Random(name), tmp_path / "input"
    file.write_bytes(content := sample if isinstance(sample, bytes) else sample.read_bytes())
    use(file)
    accepted = 0
    for _ in range(ROUNDS):
        file.write_bytes(mutated(content, dice))
        with suppress(FogwalkError):
            use(file)
            accepted += 1
    assert accepted < ROUNDS


def region_with(**changes):
    packed = msgspec.msgpack.decode(zlib.decompress((MAP / REGION.path).read_bytes()))
    fields = dict(zip(["steps", "hashes", "items", "occluders", "cells"], packed, strict=True))
    return zlib.compress(msgspec.msgpack.encode(list((fields | changes).values())))


def vast_webp():
    Image.new("RGB", (9, 9)).save(file := BytesIO(), "WEBP")
    return file.getvalue().replace(struct.pack("<HH", 9, 9), struct.pack("<HH", 9000, 9000))


def endless_scans():
    content = (MAP / "0/0.jpg").read_bytes()
    return content[:-2] + content[content.rindex(b"\xff\xda") :][:12] * 10_000


@pytest.mark.parametrize(
    ("bomb", "message"),
    [
        (lambda: REGION.decode(zlib.compress(bytes(2**25), 1)), "decompresses to more than"),
        (lambda: REGION.decode(region_with(occluders=[[0, 0, 0, 0]] * 100_001)), "length <= 100000"),
        (lambda: REGION.decode(region_with(occluders=[[1, 0, 0, 0]])), "item that it does not list"),
        (lambda: REGION.decode(region_with(hashes=b"short")), "no proper stamp"),
        (lambda: REGION.decode(region_with(cells=[0, 0, 10**6, 10**6, b""])), "too many"),
        (lambda: REGION.decode(region_with(cells=[0, 0, 8, 70, zlib.compress(bytes(2**22))])), "more than 432 bytes"),
        (lambda: decode_pixels(vast_webp(), (9, 9)), "9000x9000"),
        (lambda: decode_pixels(endless_scans(), (500, 80)), "scans"),
    ],
)
def test_bombs_are_refused_before_they_are_unpacked(bomb, message):
    with pytest.raises(Damaged, match=message):
        bomb()
