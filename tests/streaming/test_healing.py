"""Whatever the network does, the view ends sharp and every slot free. It all runs in virtual time."""

import asyncio
import random
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pytest

from fogwalk import Streaming
from fogwalk.testing import Cut, Drip, Fault, Flip, Login, Reset, Stall, Status, make_map, simulate_walk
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
def test_one_failure_costs_one_more_attempt(res, fault):
    walk = stand(res, fault(path=CHUNK, first=1))
    first, *others = attempts(walk)
    assert first.faults
    assert 1 <= len(others) <= 4  # One for each stage.
    assert sum(each.bytes for each in others) <= (res / CHUNK[1:]).stat().st_size
    assert_healed(walk)


def test_two_503s_and_then_the_chunk_appears_while_the_player_stands_still(res):
    walk = stand(res, Status(503, path=CHUNK, first=2))
    assert [each.status for each in attempts(walk)][:3] in ([503, 503, 200], [503, 503, 206])
    assert_healed(walk)


@dataclass(frozen=True, kw_only=True)
class Spell(Fault):
    """Another fault, from the first second until `end`."""

    fault: Fault
    end: float

    def spoil(self, answer, random):
        return self.fault.spoil(answer, random) if 1 < asyncio.get_running_loop().time() < self.end else answer()


@pytest.mark.parametrize("path", ["*", "*.jpg", CHUNK])
@pytest.mark.parametrize("fault", [Status(403), Status(401), Status(503), Login(), Flip(), Reset(), Cut()], ids=repr)
def test_any_trouble_heals_within_five_seconds_and_brings_no_storm(res, fault, path):
    for end in (9, 90):
        points = [(0, 700, 700), (2, 700, 700), (2.001, 2750, 1950), (end + 5, 2750, 1950)]
        walk = simulate_walk(res, "usual", points, "cable", faults=[Spell(fault=fault, end=end, path=path)], seed=end)
        assert_healed(walk)
        assert len([each for each in walk.log if 5 < each.start < end]) <= 3 * (end - 5)


def test_a_host_that_loses_everything_for_a_while_heals_as_soon(res):
    points = [(0, 700, 700), (2, 700, 700), (2.001, 2750, 1950), (95, 2750, 1950)]
    assert_healed(simulate_walk(res, "usual", points, "cable", faults=[Spell(fault=Status(404), end=90)]))


@pytest.mark.parametrize(("seconds", "path", "bound"), [(8, "*", 9), (40, "*.jpg", 9), (20, "*.jpg", 1)])
def test_a_host_that_is_slow_to_answer_loads_in_the_end(res, seconds, path, bound):
    points, faults = [(0, 500, 300), (25 * seconds, 500, 300)], [Stall(seconds=seconds, path=path)]
    assert simulate_walk(res, "small", points, "cable", faults=faults, streaming=Streaming(max_requests=bound)).is_sharp


def test_a_host_that_turns_slow_for_one_file_gives_it_in_the_end(res):
    assert_healed(stand(res, Stall(seconds=20, path=CHUNK), seconds=200))


@pytest.mark.parametrize("wait", [1.5, 2, 3])
def test_a_dripping_body_is_asked_for_again_however_patient_a_slow_host_has_made_us(res, wait):
    walk = stand(res, Drip(path=CHUNK, first=1), link=f"1mbit,{wait * 1000:.0f}ms", seconds=40 * wait)
    dripped = attempts(walk)[0]
    assert dripped.outcome == "cancelled"
    assert dripped.end - dripped.start < 40
    assert_healed(walk)


def test_a_round_trip_of_four_seconds_is_no_stall(res):
    walk = stand(res, link="1mbit,4000ms", seconds=90)
    assert walk.stats.time_to_first_picture < 13
    assert_healed(walk)


@pytest.mark.parametrize("fault", FAULTS)
def test_after_ten_times_the_pools_size_in_failures_every_slot_is_free(res, fault):
    walk = stand(res, fault(path="*.jpg", first=10), seconds=600)
    assert sum(bool(each.faults) for each in walk.log) >= 90
    assert_healed(walk)


def test_a_short_run_of_bad_luck_with_the_manifest_is_no_error(res):
    assert_healed(stand(res, Stall(path="*/map.json", first=1), Status(path="*/map.json", first=4)))


def test_retries_back_off_with_jitter(res):
    tries = attempts(stand(res, Status(500, path=CHUNK)))
    waits = [later.start - earlier.end for earlier, later in pairwise(tries)]
    assert waits[0] < 0.5
    assert all(1.5 <= wait <= 4.1 for wait in waits[6:])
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
    assert 2 <= len(attempts(walk)) <= 20
    assert len(attempts(walk, "/map/usual/map.json")) <= 21


@pytest.mark.parametrize(("end", "within"), [(5, 5), (9, 5), (90, 45)])
def test_a_file_that_is_uploaded_late_comes_soon_after(res, end, within):
    points = [(0, 700, 700), (2, 700, 700), (2.001, 2750, 1950), (end + within, 2750, 1950)]
    assert_healed(simulate_walk(res, "usual", points, "cable", faults=[Spell(fault=Status(404), end=end, path=CHUNK)]))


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
