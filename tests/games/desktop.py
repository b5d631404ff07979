"""Runs a game as its player would, and looks at the desktop."""

import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import ImageGrab

from tests.support import difference, running, solid, wait_until, xvfb

GRASS, HERO = (0, 160, 0), (255, 200, 60)
PAINTING = solid(GRASS, (3000, 2400))


def shows_the_game(frame):
    """Whether it has the examples' hero, the ground round the hero, and fog at the side."""
    return (
        difference(frame[347:353, 637:643], solid(HERO, (6, 6))) < 8
        and difference(frame[100:300, 500:800], solid(GRASS, (300, 200))) < 8
        and not frame[:720, :100].any()
    )


@contextmanager
def desktop(*command, **variables):
    """Run a game on a desktop of its own. Gives its process, a function for the pixels, and the environment."""
    if sys.platform != "linux":
        pytest.skip("needs a desktop of its own")
    with xvfb() as env:
        env |= {"SDL_VIDEO_WINDOW_POS": "0,0", "SDL_AUDIODRIVER": "dummy", **variables}
        with running(*command, env=env, stdout=subprocess.DEVNULL) as game:

            def look():
                assert game.poll() is None
                return np.asarray(ImageGrab.grab(xdisplay=env["DISPLAY"]))

            yield game, look, env


def played(*command, **variables):
    """Wait until an example's game shows, end it, and return the desktop's pixels and the exit status."""
    with desktop(*command, **variables) as (game, look, _):
        frame = None

        def shows():
            nonlocal frame
            frame = look()
            return shows_the_game(frame)

        wait_until(shows)
    return frame, game.returncode
