"""Imports run one way, and cost nothing until they are needed."""

import ast
import subprocess
import sys
from importlib.util import resolve_name

import pytest

from tests.support import ROOT

# What each part may import, besides itself and fogwalk_format.
CLIENT = {
    "__main__": "cli",
    "pytest_plugin": "testing",
    "cli": "viewer streaming fog route styles server.builder server.child server.live server.netsim server.server",
    "testing": "streaming route server.builder server.netsim server.server",
    "viewer": "__init__ drawing fog route",
    "__init__": "client drawing movement streaming world fog styles server.builder server.server",
    "drawing": "client streaming world fog styles",
    "client": "saves streaming world fog styles",
    "saves": "world fog",
    "movement": "world fog",
    "streaming": "",
    "world": "fog",
    "fog": "",
    "freezing": "",
    "route": "",
    "styles": "",
}
SERVER = {
    "child": "netsim server",
    "live": "builder",
    "builder": "sources swaps",
    "netsim": "server",
    "server": "swaps",
    "sources": "",
    "swaps": "",
    "__init__": "",
}
ALLOWED = (
    {part: set(others.split()) for part, others in CLIENT.items()}
    | {f"server.{part}": {f"server.{other}" for other in others.split()} for part, others in SERVER.items()}
    | {"format": set()}
)
SANS_IO = "world/* movement/* fog/* */scheduler */retries */meter */forecast */wants */planner"


def imports_of(file):
    package = ".".join(file.relative_to(ROOT).parts[1:-1])
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                is_module = any(ROOT.glob(f"*/{module.replace('.', '/')}/{alias.name}*")) and alias.name.islower()
                yield f"{module}.{alias.name}" if is_module else module


def part_of(module):
    package, part, *_ = [*module.split("."), "__init__"]
    return {"fogwalk": part, "fogwalk_server": f"server.{part}", "fogwalk_format": "format"}[package]


def test_each_part_imports_just_what_is_listed_for_it():
    found = {}
    for file in [*ROOT.glob("client/**/*.py"), *ROOT.glob("tileserver/**/*.py")]:
        part, modules = part_of(".".join(file.relative_to(ROOT).with_suffix("").parts[1:])), list(imports_of(file))
        found.setdefault(part, set()).update(part_of(module) for module in modules if module.startswith("fogwalk"))
        if any(module.startswith("pyglet") for module in modules):
            assert part in ("drawing", "viewer"), f"{file} imports pyglet"
    assert {part: others - {part, "format"} for part, others in found.items()} == ALLOWED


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
