import pytest

from fogwalk import Rect
from fogwalk.world import Rig, Screen

USUAL = Rect(0, 0, 5452, 4000)


def aim(rig, focus, dt=1 / 60, bounds=USUAL):
    return rig.aim(focus, bounds, Screen(Rect(0, 0, 1280, 720), (1280, 720)), dt)


@pytest.mark.parametrize(
    ("focus", "bounds", "corner"),
    [((2000.3, 2000), USUAL, (1360, 1640)), ((5, 3999), USUAL, (0, 3280)), ((5, 5), Rect(0, 0, 280, 2000), (-500, 0))],
)
def test_the_camera_follows_stops_at_edges_and_centres_a_small_map(focus, bounds, corner):
    assert aim(Rig(), focus, bounds=bounds).view == (*corner, 1280, 720)


@pytest.mark.parametrize("focus", [(2000, 2000), (10, 10)])
def test_zooming_is_gradual_and_keeps_the_point_under_the_pointer_still(focus):
    rig = Rig()
    place = aim(rig, focus).to_map((1040, 160))
    rig.zoom_by(100, (400, 200))
    cameras = [aim(rig, focus) for _ in range(60)]
    assert 1 < cameras[0].zoom < cameras[1].zoom < 2 < cameras[-1].zoom == 4
    for camera in cameras:
        assert camera.to_window(place) == pytest.approx((1040, 160), abs=1.01)


def test_zooming_out_ends_at_the_whole_map_and_walking_recentres():
    rig = Rig()
    rig.zoom_by(0.001)
    assert aim(rig, (99, 99), dt=9).view.height == pytest.approx(4000)
    rig.zoom_by(8, (100, 0))
    assert not aim(rig, (99, 99), dt=9).view.contains((99, 99))
    assert [aim(rig, (x, 2000)) for x in range(100, 4000, 5)][-1].view.centre == pytest.approx((3995, 2000), abs=2)
