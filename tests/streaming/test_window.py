"""Which chunks are asked for, and in what order. The real loader runs in virtual time."""

import re
from itertools import product

import pytest

from fogwalk import Streaming
from fogwalk.streaming.wants import chunk_window
from fogwalk.testing import make_map, simulate_walk
from fogwalk_format.geometry import Tiling
from tests.support import assert_no_byte_twice


def chunks(log):
    """In the order in which each was first asked for."""
    found = (re.fullmatch(r"/map/\w+/(\d+)/(\d+)\.jpg", each.path) for each in log)
    return list(dict.fromkeys((int(each[1]), int(each[2])) for each in found if each))


def stand(res, map_id, x, y, link="cable", view=(300, 200), seconds=20, **settings):
    points = [(0, x, y), (seconds, x, y)]
    return simulate_walk(res, map_id, points, link, view=view, streaming=Streaming(cache_dir=None, **settings))


@pytest.mark.parametrize(
    ("size", "focus", "radius", "rows", "cols"),
    [
        ((5452, 4000), (2600, 2000), 1, range(5, 8), range(4, 7)),
        ((5452, 4000), (2600, 2000), 2, range(4, 9), range(3, 8)),
        ((5452, 4000), (2600, 2000), 0, [6], [5]),
        ((5452, 4000), (0, 0), 1, range(3), range(3)),
        ((5452, 4000), (5451, 3999), 1, range(11, 14), range(8, 11)),
        ((2000, 1200), (2000, 1200), 1, range(1, 4), range(1, 4)),
        ((2000, 1200), (999.9, 600), 1, range(1, 4), range(3)),
        ((1000, 600), (900, 500), 1, range(2), range(2)),
        ((40, 30), (-5, 99), 3, [0], [0]),
    ],
)
def test_the_window_slides_inwards_and_keeps_its_size(size, focus, radius, rows, cols):
    assert list(chunk_window(Tiling(size, (500, 300)), focus, radius).cells()) == list(product(rows, cols))


def test_a_small_view_loads_exactly_the_window_from_the_middle_out(res):
    asked = chunks(stand(res, "usual", 2750, 1950).log)
    assert asked[0] == (6, 5)
    assert sorted(asked) == list(product(range(5, 8), range(4, 7)))
    assert set(asked[-4:]) == set(product((5, 7), (4, 6)))


def test_the_whole_view_is_coarse_before_its_middle_is_fine(res):
    log = stand(res, "usual", 2750, 1950, "3g", view=(1500, 900)).log
    shown = product(range(5, 8), range(4, 7))
    last_begun = max(min(each.start for each in log if chunks([each]) == [chunk]) for chunk in shown)
    middle = [each for each in log if each.path == "/map/usual/6/5.jpg"]
    assert len(middle) > 1
    assert last_begun < middle[-1].start


def test_on_a_wide_link_a_chunk_is_one_request(res):
    log = simulate_walk(res, "usual", [(0, 700, 700), (3, 700, 700), (13, 4700, 700)], "100mbit,50ms").log
    later = [each.path for each in log if each.start > 3 and chunks([each])]
    assert 20 < len(later) <= 2 * len(set(later))


def test_the_radius_is_a_setting(res):
    assert len(chunks(stand(res, "usual", 2750, 1950, radius=2).log)) == 25


def test_the_window_grows_to_cover_the_view(res):
    walk = stand(res, "usual", 2750, 1950, view=(2400, 1400))
    assert walk.is_sharp
    assert set(chunks(walk.log)) >= set(product(range(4, 9), range(3, 8)))


def test_a_map_smaller_than_the_window_loads_once(res):
    assert sorted(chunks(stand(res, "small", 500, 300).log)) == [(0, 0), (0, 1), (1, 0), (1, 1)]


@pytest.mark.parametrize("bound", [1, 2, 9])
def test_the_pool_never_exceeds_its_bound_or_asks_twice(res, bound):
    points = [(0, 700, 700), (8, 4700, 3000), (16, 700, 700), (40, 700, 700)]
    walk = simulate_walk(res, "usual", points, "100mbit,200ms", streaming=Streaming(cache_dir=None, max_requests=bound))
    assert max(each.in_flight for each in walk.log) == bound
    assert_no_byte_twice(walk.log, res)
    assert walk.is_sharp


def test_fewer_are_in_flight_on_a_narrow_link(res):
    def usual_count(link):
        log = stand(res, "usual", 2750, 1950, link, view=(2400, 1400), seconds=60).log[10:]
        return sum(each.in_flight for each in log) / len(log)

    assert usual_count("500kbit,50ms") <= 2.5 < 6 < usual_count("100mbit,200ms")


def test_a_player_who_stands_still_soon_causes_no_traffic(res):
    log = simulate_walk(res, "usual", [(0, 900, 900), (5, 2200, 900), (120, 2200, 900)], "slow-4g").log
    assert 5 < max(each.end for each in log) + 2 < 12


def test_after_a_teleport_the_next_request_is_the_players_chunk(res):
    log = simulate_walk(res, "usual", [(0, 700, 700), (1, 700, 700), (1.001, 4250, 3150), (9, 4250, 3150)], "3g").log
    asked = chunks(log)
    first_far = next(place for place, (row, _) in enumerate(asked) if row > 6)
    assert asked[first_far] == (10, 8)
    assert all(row > 6 for row, _ in asked[first_far:])
    old_view = [(row, col) for row, col in asked[:first_far] if row < 4]
    sent = sum(each.bytes for each in log if chunks([each]) and chunks([each])[0] in old_view)
    assert sent < 0.8 * sum((res / f"map/usual/{row}/{col}.jpg").stat().st_size for row, col in old_view)


def test_looking_ahead_keeps_a_steady_walk_sharp(res):
    def blur_after(seconds):
        return simulate_walk(
            res, "usual", [(0, 700, 2000), (6, 700, 2000), (6 + seconds, 700 + 250 * seconds, 2000)], "slow-4g"
        )

    assert blur_after(15).stats.blur - blur_after(2).stats.blur < 0.01


def test_a_transfer_is_cancelled_only_when_that_pays(res):
    def outcomes(link, leave_at):
        points = [(0, 700, 700), (leave_at, 700, 700), (leave_at + 0.001, 4250, 3150), (200, 4250, 3150)]
        return {each.outcome for each in simulate_walk(res, "usual", points, link).log}

    assert outcomes("100kbit,20ms", 12) == {"done", "cancelled"}
    assert outcomes("10mbit,400ms", 0.3) == {"done"}


def test_a_walk_in_virtual_time_repeats_exactly(res):
    points = [(0, 700, 700), (30, 4700, 3000), (60, 700, 3000)]
    first, again, other = (simulate_walk(res, "usual", points, "flaky", seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_the_first_picture_does_not_wait_for_what_grows_with_the_map(tmp_path):
    painting = make_map(tmp_path, "few", (2000, 1600))
    make_map(tmp_path, "many", painting=painting, toml="chunk = [32, 32]")
    few, many = (stand(tmp_path, name, 900, 900, "3g").stats for name in ("few", "many"))
    assert many.time_to_first_picture < 1.1 * few.time_to_first_picture
    assert many.time_to_sharp
