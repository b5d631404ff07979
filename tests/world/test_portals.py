import numpy as np
import pytest
from msgspec.structs import replace

from fogwalk import World, load_world
from fogwalk_format.records import Portal
from tests.support import ROOT


@pytest.fixture(scope="module")
def world():
    manifest = load_world(ROOT / "res", "vault").manifest
    portals = Portal(area=(300, 100, 50, 50), to="far"), Portal(area=(100, 100, 50, 50), to="near")
    ground = np.zeros(manifest.cells.shape, bool)
    return World(replace(manifest, portals=portals), ground, ground)


@pytest.mark.parametrize(
    ("start", "end", "to"),
    [
        ((90, 120), (100, 120), "near"),
        ((0, 120), (400, 120), "near"),
        ((400, 120), (0, 120), "far"),
        ((80, 125), (125, 80), "near"),
        ((60, 125), (125, 60), None),
        ((0, 150), (400, 150), None),
        ((160, 120), (150, 120), None),
        ((120, 120), (130, 120), None),
        ((90, 120), (90, 120), None),
    ],
)
def test_a_step_enters_the_first_portal_that_it_really_crosses(world, start, end, to):
    portal = world.portal_entered(start, end)
    assert (portal and portal.to) == to
