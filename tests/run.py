"""Install the project into .venv and run its tests. Arguments are passed on to pytest."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
GL = "libgl1 libegl1 libegl-mesa0 libgl1-mesa-dri libxrender1 libfontconfig1 fonts-dejavu-core"
WINDOWS = "xvfb xdotool x11-xserver-utils"
PEERS = "git curl openssl nginx-light tiled"  # Only under CI, since installing nginx starts a public server.


def is_installed(package):
    status = subprocess.run(["dpkg-query", "-W", "-f=${Status}", package], capture_output=True, text=True)
    return status.stdout.endswith(" installed")


def install_system_packages():
    wanted = f"{GL} {WINDOWS} {PEERS if os.environ.get('CI') else ''}"
    missing = [package for package in wanted.split() if not is_installed(package)]
    if missing:
        print("Installing what the tests need, with apt-get:", *missing, flush=True)
        apt = ["sudo"] * (os.geteuid() != 0) + ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        subprocess.run([*apt, "update"])
        subprocess.run([*apt, "install", "-y", "--no-install-recommends", *missing], check=True)


def main():
    if shutil.which("apt-get"):
        install_system_packages()
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", symlinks=os.name != "nt")  # Without pip: Debian ships ensurepip apart.
    print("Installing Fogwalk and its test tools into .venv", flush=True)
    pip = [sys.executable, "-m", "pip", "--python", PYTHON]
    subprocess.run([*pip, "install", "-q", "-e", ".[dev]"], cwd=ROOT, check=True)
    return subprocess.run([PYTHON, "-m", "pytest", *sys.argv[1:]], cwd=ROOT).returncode


if __name__ == "__main__":
    sys.exit(main())
