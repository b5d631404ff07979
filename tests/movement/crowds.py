"""Setting up a crowd, and watching it."""

import numpy as np

from fogwalk import Crowd

FRAME = 1 / 60


def ranks(count, corner=(40, 150), files=10, spacing=22):
    return np.stack(np.divmod(np.arange(count), files)[::-1], axis=1) * spacing + corner


def muster(walls, points, goal=None, **options):
    crowd, ids = Crowd(walls), np.arange(len(points))
    crowd.place(ids, points, **options)
    if goal is not None:
        crowd.send(ids, goal)
    return crowd, ids


def film(crowd, ids, seconds, dt=FRAME):
    """Positions by frame, for so long or until everyone has settled."""
    frames = [crowd.positions(ids)]
    while len(frames) <= seconds / dt and (len(frames) < 2 or crowd.is_walking(ids).any()):
        crowd.update(dt)
        frames.append(crowd.positions(ids))
    return np.array(frames)


def spacings(points):
    """From each to its nearest neighbour."""
    return np.sort(np.linalg.norm(points[:, None] - points, axis=2), axis=1)[:, 1]
