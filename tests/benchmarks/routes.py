"""Seeded random routes, as (seconds, x, y) points."""

import math
import random


def random_route(seed, size, seconds=22, margin=(640, 360), speed=None):
    """Legs at one speed, from a stroll to a gallop, with turns, pauses and now and then a jump."""
    dice = random.Random(seed)

    def anywhere():
        return [dice.uniform(edge, side - edge) for side, edge in zip(size, margin, strict=True)]

    speed, jumpiness = (speed, 0) if speed else (dice.uniform(120, 650), dice.choice([0, 0, 0.25]))
    time, at, heading = dice.uniform(0.5, 3), anywhere(), dice.uniform(0, math.tau)
    points = [(0, *at), (time, *at)]
    while time < seconds:
        roll = dice.random()
        if roll < jumpiness:
            time, at = time + 0.001, anywhere()
        elif roll > 0.85:
            time += dice.uniform(0.5, 3)
        else:
            heading, length = heading + dice.gauss(0, 1.1), speed * dice.uniform(1, 6)
            ahead = at[0] + length * math.cos(heading), at[1] + length * math.sin(heading)
            end = [min(max(value, edge), side - edge) for value, side, edge in zip(ahead, size, margin, strict=True)]
            time, at = time + math.dist(at, end) / speed + 0.001, end
        points.append((time, *at))
    return points
