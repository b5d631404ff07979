"""Bad bytes give our own errors. FUZZ_ROUNDS=200000 makes this a long run."""

import os
import random
import re
from contextlib import suppress

import pytest

from fogwalk import FogwalkError
from fogwalk.route import Route
from fogwalk.saves import read_export
from fogwalk.saves.records import read_fog_1, read_save, read_terrain_1, read_wipe
from fogwalk.streaming.manifests import read_manifest
from fogwalk.streaming.map_files import MapFiles
from fogwalk_format.records import Table, parse
from fogwalk_server.netsim.spec import parse_fault, parse_link
from fogwalk_server.sources.settings import read_settings
from tests.support import ROOT

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1000))
SAMPLES = ROOT / "tests/samples/format-1"
SAVES = ROOT / "tests/samples/format-2/saves"
MAP = SAMPLES / "map/sample"
FILES = MapFiles(read_manifest("sample", (MAP / "map.json").read_bytes()), {})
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
    return os.fsdecode(file.read_bytes())


PARSERS = {
    "manifest": (MAP / "map.json", lambda file: MapFiles(read_manifest("sample", file.read_bytes()), {}).all_regions),
    "table": (SAMPLES / "map/index.json", lambda file: parse(file.read_bytes(), Table)),
    **{
        each.path: (MAP / each.path, lambda file, each=each: each.decode(file.read_bytes()))
        for each in (FILES.minimap, *FILES.grids, *FILES.all_regions)
    },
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
