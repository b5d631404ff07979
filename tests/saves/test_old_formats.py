"""The frozen saves of each format still open."""

import shutil

import pytest

from tests.saves.playing import found, state
from tests.support import ROOT, snapshot

pytestmark = pytest.mark.usefixtures("publish")

SAMPLES = ROOT / "tests/samples"


@pytest.fixture
def sample(start, tile_server, save_dir):
    """Puts the frozen saves of a format in place, and opens the frozen map."""
    shutil.copytree(SAMPLES / "format-1/map", tile_server.res / "map", dirs_exist_ok=True)

    def opened(version, home="sample"):
        if not save_dir.exists():
            shutil.copytree(SAMPLES / f"format-{version}/saves", save_dir)
        return start("sample", home).entered()

    return opened


def test_saves_of_format_1_open_stay_as_they_are_and_follow_a_move(sample, save_dir):
    expected = [{0: [[1, 50]]}, {"sand": [[1, 2]]}, True]
    assert found(sample(1)) == found(sample(1, home="moved")) == expected
    assert snapshot(SAMPLES / "format-1/saves").items() <= snapshot(save_dir).items()


def test_saves_of_format_1_are_exported_and_forgotten_without_a_visit(start, sample, save_dir):
    shutil.copytree(SAMPLES / "format-1/saves", save_dir)
    client = start(home="sample")
    slot = client.export_progress()
    client.forget()
    assert found(sample(1)) == [{}, {"sand": [[1, 2]]}, False]
    client.import_progress(slot)
    assert found(sample(1)) == [{0: [[1, 50]]}, {"sand": [[1, 2]]}, True]


def test_the_frozen_saves_of_format_2_still_open(sample):
    expected = [{0: [[1, 50]], 3: [[2, 4], [2, 5], [3, 4], [3, 5]]}, {"sand": [[1, 3]]}, True]
    client = sample(2)
    assert (state(client), client.errors) == (expected, [])
    client.forget(every_team=True)
    client.import_progress((SAMPLES / "format-2/saves/exported.json").read_bytes())
    assert (state(client), client.errors) == (expected, [])
