"""Show how blur and bytes change with each of the scheduler's constants, in virtual time.

python -m tests.benchmarks.tune [RES MAP]...
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from fogwalk.streaming import forecast, loader, scheduler, wants
from fogwalk.testing import simulate_walk
from tests.benchmarks.routes import random_route
from tests.support import ROOT, manifest_of

LINKS = ["3g", "slow-4g", "cable", "dsl", "edge", "10mbit,200ms"]
WALKS = 72
CONSTANTS = {
    "HEADROOM": scheduler,
    "PACE": scheduler,
    "LEAD": loader,
    "PATIENCE": forecast,
    "DRIFT": forecast,
    "SWERVE": forecast,
    "LIKELY": wants,
    "LIKELY_ENOUGH_TO_FINISH": wants,
    "FIRST_STAGE_PER_PIXEL": wants,
    "NEARNESS": wants,
}


def walk(maps, name, value, seed):
    res, map_id = maps[seed // len(LINKS) % len(maps)]
    route = random_route(seed, manifest_of(Path(res, "map", map_id)).size)
    with patch.object(CONSTANTS[name], name, value):
        stats = simulate_walk(res, map_id, route, LINKS[seed % len(LINKS)]).stats
    return stats.blur, stats.bytes


def main():
    maps = [(ROOT / "res", "vale"), *zip(sys.argv[1::2], sys.argv[2::2], strict=True)]
    with ProcessPoolExecutor() as pool:

        def trial(name, value):
            return np.array(list(pool.map(partial(walk, maps, name, value), range(WALKS))))

        usual = trial("LEAD", loader.LEAD)
        print(f"blur {usual[:, 0].sum():.1f}, {usual[:, 1].sum() / 1e6:.1f} MB; geometric means of ratios to that:")
        for name, module in CONSTANTS.items():
            for value in getattr(module, name) * np.array([0.6, 1.6]):
                blur, size = np.exp(np.log(trial(name, value) / usual).mean(axis=0))
                print(f"{name:>23} = {value:<6.3g} blur {blur:.3f}  bytes {size:.3f}", flush=True)


if __name__ == "__main__":
    main()
