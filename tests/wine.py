"""Run the tests on Windows Python under Wine. Arguments are passed on to pytest.

It needs micromamba and, from Debian 12, wine, wine64, binutils and xvfb. The first run fills .venv/wine.
"""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOME = ROOT / ".venv/wine"
PYTHON = HOME / "python"
ENV = {name: value for name, value in os.environ.items() if name != "CI" and not name.startswith("PYTHON")} | {
    "WINEPREFIX": str(HOME / "prefix"),
    "WINEPATH": f"Z:{PYTHON}/Library/bin",
    "WINEDEBUG": "-all",
    "PYGLET_WIN32_GDI_FONT": "True",  # Its usual way of drawing text hangs in Wine's Direct2D.
    # numpy needs Microsoft's C library, which comes with Python. Wine's own programs need Wine's.
    "WINEDLLOVERRIDES": "mscoree,mshtml=;ucrtbase=n,b",
}
# libvips takes random bytes from a library that Wine 8 lacks. This one passes the call on to an older name for it.
BCRYPT = "LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
# pyglet's GDI text needs the BYTE of Python 3.12.
UNSIGNED = "import ctypes.wintypes; ctypes.wintypes.BYTE = ctypes.c_ubyte\n"


def run(*command):
    subprocess.run(command, cwd=HOME, env=ENV, check=True)


def python(*arguments):
    """Its output goes through a pipe, since under Wine it cannot start with a file for that."""
    command = ["xvfb-run", "-a", "-s", "-screen 0 1920x1200x24", "wine", PYTHON / "python.exe", *arguments]
    with subprocess.Popen("cat", stdin=subprocess.PIPE) as cat:
        try:
            return subprocess.run(command, cwd=ROOT, env=ENV, stdout=cat.stdin, stderr=cat.stdin)
        finally:
            subprocess.run(["wineserver", "--kill"], env=ENV)  # Only the programs of this prefix.


def requirements():
    """pip reads markers for the platform that it runs on, so those that differ on Windows are settled here."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["dev"]
    return [each for each in wanted if "!= 'win32'" not in each] + ["colorama", "pefile", "pywin32-ctypes", "editables"]


def install():
    conda = "--platform win-64 --override-channels -c conda-forge python=3.11 pip"
    run("micromamba", "create", "-qy", "-p", PYTHON, *conda.split())
    pip = [sys.executable, "-m", "pip", "-q"]
    run(*pip, "wheel", "--no-deps", "pyvips")  # It is published only as source.
    wheels = "--platform win_amd64 --python-version 3.11 --only-binary=:all: --find-links . --no-compile --upgrade"
    run(*pip, "install", "--target", PYTHON / "Lib/site-packages", *wheels.split(), *requirements())
    (PYTHON / "Lib/site-packages/unsigned.pth").write_text(UNSIGNED, encoding="ascii")
    (HOME / "bcrypt.def").write_text(BCRYPT, encoding="ascii")
    run("ld", "-m", "i386pep", "--shared", "-e", "0", "bcrypt.def", "-o", PYTHON / "bcryptprimitives.dll")
    run("winecfg", "-v", "win10")
    run("wineserver", "--wait")  # Its desktop has no display.
    offline = "--no-deps --no-index --no-build-isolation --no-warn-script-location"
    python("-m", "pip", "install", "-q", *offline.split(), "-e", ".").check_returncode()


def main():
    if missing := [name for name in ("micromamba", "wine", "ld", "xvfb-run") if not shutil.which(name)]:
        return f"Not installed: {', '.join(missing)}\n\n{__doc__}"
    HOME.mkdir(parents=True, exist_ok=True)
    stamp, wanted = HOME / "installed", "\n".join(requirements())
    if not stamp.exists() or stamp.read_text(encoding="utf-8") != wanted:
        print(f"Installing Windows Python, Fogwalk and its test tools into {HOME}", flush=True)
        install()
        stamp.write_text(wanted, encoding="utf-8")
    return python("-m", "pytest", *sys.argv[1:]).returncode


if __name__ == "__main__":
    sys.exit(main())
