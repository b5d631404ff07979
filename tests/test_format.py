"""What lets the format grow."""

import json

import msgspec
import pytest

from fogwalk import BuildError
from fogwalk.testing import make_map
from fogwalk_format.errors import Damaged
from fogwalk_format.records import Manifest, Record, Table, parse
from tests.support import ROOT

SAMPLE = ROOT / "tests/samples/format-1/map"


def with_more_keys(value):
    if isinstance(value, dict):
        return {key: with_more_keys(inner) for key, inner in value.items()} | {"novelty": [{"a": 1}]}
    return list(map(with_more_keys, value)) if isinstance(value, list) else value


def changed(file, **changes):
    return json.dumps(json.loads(file.read_bytes()) | changes).encode()


@pytest.mark.parametrize(("path", "kind"), [("sample/map.json", Manifest), ("index.json", Table)])
def test_unknown_keys_are_ignored_at_every_depth(path, kind):
    content = (SAMPLE / path).read_bytes()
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
