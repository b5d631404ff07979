"""Whatever the network does, the view ends sharp and every slot free. It all runs in virtual time."""

import random
from itertools import pairwise

import numpy as np
import pytest

from fogwalk.testing import Cut, Drip, Flip, Login, Reset, Stall, Status, make_map, simulate_walk
from tests.support import solid

CHUNK = "/map/usual/6/5.jpg"


def stand(res, *faults, link="cable", seconds=60, map_id="usual", at=(2750, 1950)):
    return simulate_walk(res, map_id, [(0, *at), (seconds, *at)], link, faults=faults)


def attempts(walk, path=CHUNK):
    return [each for each in walk.log if each.path == path]


def assert_healed(walk):
    assert walk.is_sharp
    assert walk.stats.in_flight == 0


FAULTS = [Status, Reset, Stall, lambda **aim: Stall(at=0.5, **aim), Drip, Cut, Flip, Login]


@pytest.mark.parametrize("fault", FAULTS)
def test_one_failure_gives_exactly_two_attempts(res, fault):
    walk = stand(res, fault(path=CHUNK, first=1))
    assert len(attempts(walk)) == 2
    assert_healed(walk)


def test_two_503s_and_then_the_chunk_appears_while_the_player_stands_still(res):
    walk = stand(res, Status(503, path=CHUNK, first=2))
    assert [each.status for each in attempts(walk)] == [503, 503, 200]
    assert_healed(walk)


@pytest.mark.parametrize("fault", FAULTS)
def test_after_ten_times_the_pools_size_in_failures_every_slot_is_free(res, fault):
    walk = stand(res, fault(path="*.jpg", first=7), seconds=400)
    assert sum(bool(each.faults) for each in walk.log) >= 90
    assert_healed(walk)


def test_retries_back_off_with_jitter(res):
    tries = attempts(stand(res, Status(500, path=CHUNK)))
    waits = [later.start - earlier.end for earlier, later in pairwise(tries)]
    assert waits[0] < 0.5
    assert all(2 <= wait <= 4.1 for wait in waits[5:])
    assert np.std(waits[5:]) > 0.2


def test_retry_after_is_honoured_and_a_429_pauses_everything(res):
    first, second = attempts(stand(res, Status(503, retry_after=9, path=CHUNK, first=1)))
    assert 9 <= second.start - first.end < 9.5
    walk = stand(res, Status(429, retry_after=9, path=CHUNK, first=1))
    refused = attempts(walk)[0].end
    assert not [each for each in walk.log if refused < each.start < refused + 9]
    assert_healed(walk)


def test_a_404_brings_no_storm(res):
    walk = stand(res, Status(404, path=CHUNK), seconds=600)
    assert 2 <= len(attempts(walk)) <= 10
    assert len(attempts(walk, "/map/usual/map.json")) <= 11


def test_a_server_that_fails_everything_is_not_hammered(res):
    walk = stand(res, Status(500, path="*.jpg"), seconds=100)
    assert len([each for each in walk.log if each.start > 20]) < 80 * 3


def test_an_outage_heals_while_the_player_stands_still(res):
    walk = stand(res, link="slow-4g,outage=1s+90s", seconds=120)
    assert 91 < walk.stats.time_to_sharp < 97
    assert_healed(walk)


def test_a_very_slow_link_is_not_taken_for_a_stall(res):
    walk = stand(res, link="32kbit,1500ms", seconds=400)
    assert sum(each.bytes for each in walk.log if each.outcome != "done") < 0.02 * walk.stats.bytes
    assert_healed(walk)


def test_hung_occluders_do_not_hold_up_the_ground(tmp_path):
    items = {f"tree{number}": solid((0, 99, 0, 255), (90, 90)) for number in range(30)}
    toml = "".join(f'[[occluder]]\nitem = "{name}"\nat = [{700 + place}, 400]\n' for place, name in enumerate(items))
    make_map(tmp_path, items=items, toml=toml)
    options = {"map_id": "test", "at": (750, 450), "link": "slow-4g", "seconds": 20}
    healthy, hung = stand(tmp_path, **options), stand(tmp_path, Stall(path="*/item/*"), **options)
    assert any(each.faults for each in hung.log)
    assert hung.stats.time_to_sharp < healthy.stats.time_to_sharp + 0.3


@pytest.mark.parametrize("seed", range(20))
def test_any_walk_on_a_flaky_link_ends_sharp(res, seed):
    dice = random.Random(seed)
    points = [(time, dice.uniform(0, 5452), dice.uniform(0, 4000)) for time in (0, 4, 4.01, 10)]
    assert_healed(simulate_walk(res, "usual", [*points, (70, *points[-1][1:])], "flaky", seed=seed))
