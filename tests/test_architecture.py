"""Imports run one way, and cost nothing until they are needed."""

import ast
import subprocess
import sys
from importlib.util import resolve_name

import pytest

from tests.support import ROOT

# Each part may import those on later lines, and none on its own line.
CLIENT = [
    {"__main__", "pytest_plugin"},
    {"cli", "testing"},
    {"viewer"},
    {"__init__"},
    {"drawing"},
    {"state"},
    {"streaming", "world", "fog", "route", "styles"},
]
SERVER = [
    {"child"},
    {"builder", "netsim"},
    {"server", "sources"},
    {"swaps"},
    {"format", "files"},
    {"errors", "__init__"},
]
LAYERS = [
    {f"{package}.{part}" for part in line}
    for package, lines in (("fogwalk", CLIENT), ("fogwalk_server", SERVER))
    for line in lines
]
SANS_IO = "world/* fog/* */scheduler */retries */meter */forecast */wants */planner"


def imports_of(file):
    package = ".".join(file.relative_to(ROOT).parts[1:-1])
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield resolve_name("." * node.level + (node.module or ""), package)


def depth(module):
    part = ".".join([*module.split("."), "__init__"][:2])
    [line] = [number for number, parts in enumerate(LAYERS) if part in parts]
    return part, line


def test_imports_run_one_way():
    files = [*ROOT.glob("client/**/*.py"), *ROOT.glob("tileserver/**/*.py")]
    assert len(files) > 50
    for file in files:
        part, line = depth(".".join(file.relative_to(ROOT).with_suffix("").parts[1:]))
        for module in imports_of(file):
            if module.startswith("fogwalk"):
                assert depth(module)[0] == part or depth(module)[1] > line, f"{file} imports {module}"
            if module.startswith("pyglet"):
                assert part in ("fogwalk.drawing", "fogwalk.viewer"), f"{file} imports {module}"


def test_the_viewer_uses_only_the_public_api():
    modules = {module for file in ROOT.glob("client/fogwalk/viewer/*.py") for module in imports_of(file)}
    library = {module for module in modules if module.startswith("fogwalk.") and ".viewer" not in module}
    assert library == {"fogwalk.fog", "fogwalk.route"}


def test_the_rules_touch_no_clock_or_socket():
    files = [file for pattern in SANS_IO.split() for file in ROOT.glob(f"client/fogwalk/{pattern}.py")]
    for file in [*files, ROOT / "tileserver/fogwalk_server/netsim/link.py"]:
        assert not {"time", "asyncio", "aiohttp", "socket"} & set(imports_of(file)), file


@pytest.mark.parametrize(
    "code", ["import fogwalk", "from fogwalk.cli import main; main(['--help'], standalone_mode=False)"]
)
def test_starting_loads_no_gl_libvips_or_aiohttp(code):
    modules = subprocess.check_output([sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True)
    assert "fogwalk" in modules.split()
    assert not {"pyglet", "pyvips", "aiohttp", "numpy"} & set(modules.split())


def test_every_public_name_exists_and_has_a_docstring(new_window):
    import fogwalk.fog
    import fogwalk.testing

    for module in (fogwalk, fogwalk.fog, fogwalk.testing):
        for name in module.__all__:
            doc = getattr(module, name).__doc__
            assert doc and not doc.startswith(f"{name}("), name
