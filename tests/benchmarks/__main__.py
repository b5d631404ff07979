"""Run all the benchmarks, each in a process of its own. It takes half an hour, on a quiet machine."""

import shutil
import subprocess
import sys

from tests.support import ROOT

DATA = ROOT.parent / "shared/data"  # Other people's grids and traces are used too, where they are at hand.
BENCHMARKS = {
    "frames": ([], []),
    "in_pygame": (["Xvfb"], []),
    "sight": ([], sorted(DATA.glob("grids/*.map"))),
    "fog": ([], []),
    "crowd": ([], sorted(DATA.glob("grids/*.map"))),
    "builder": ([], []),
    "tiled": (["tmxrasterizer"], sorted(DATA.glob("tiled/manaworld/maps/*.tmx"))),
    "server": (["wrk", "nginx", "taskset"], []),
    "link": ([], []),
    "saves": ([], []),
    "commands": ([], []),
    "streaming": ([], sorted(DATA.glob("traces/*.down"))),
    "haze": (["Xvfb", "npm", "chromium"], []),
}

failed = False
for name, (programs, arguments) in BENCHMARKS.items():
    if missing := [program for program in programs if not shutil.which(program)]:
        print(f"\nSkipping {name}, which needs: {', '.join(missing)}")
    else:
        failed |= bool(
            subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}", *arguments], cwd=ROOT).returncode
        )
sys.exit(failed)
