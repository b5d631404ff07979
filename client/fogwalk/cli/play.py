"""fogwalk play"""

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
from platformdirs import user_cache_path

from fogwalk_server.errors import FogwalkError

from ..styles import FogStyle, OccluderMode
from .build import build_with_progress

PACKAGE = Path(__file__).parents[1]
DEMO_HOMES = (PACKAGE / "demo", PACKAGE.parents[1] / "res")  # in a wheel, and in a checkout
WINDOW_SIDES = range(64, 8193)


def _size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d+)\s*[xX*,]\s*(\d+)\s*", text)
    if not (found and all(int(side) in WINDOW_SIDES for side in found.groups())):
        raise ValueError(f"{text!r} is not a size such as 1280x720, with sides of 64 to 8192")
    return int(found[1]), int(found[2])


@click.command(context_settings={"show_default": True})
@click.argument("source", required=False)
@click.option("--map", "map_id", metavar="ID", help="The map to open.  [default: the first]")
@click.option("--size", type=_size, default="1280x720", metavar="WxH", help="The window's size.")
@click.option("--fog", type=click.Choice(FogStyle, case_sensitive=False), default="smooth")
@click.option("--occluders", type=click.Choice(OccluderMode, case_sensitive=False), default="fade")
@click.option(
    "--radius", type=click.IntRange(0, 8), default=1, help="Chunks to prefetch on each side of the player."
)
@click.option(
    "--cache-dir", type=Path, metavar="DIR", help="For files that can be made again.  [default: the user's]"
)
@click.option(
    "--no-hud", "hud", flag_value=False, default=True, show_default=False, help="Hide the minimap and help."
)
@click.option(
    "--headless", is_flag=True, help="Draw through EGL, with no window. With no route, take the tour."
)
@click.option("--tour", is_flag=True, help="Walk the map unattended, through a portal, and exit.")
@click.option(
    "--route", type=Path, metavar="FILE", help='Follow {"points": [[seconds, x, y], ...]} and exit.'
)
@click.option("--trace", type=Path, metavar="FILE", help="Write a line of JSON for each frame.")
@click.option("--screenshot", type=Path, metavar="FILE", help="Save the last frame as a PNG.")
def play(source: str | None, cache_dir: Path | None, route: Path | None, **choices: Any) -> None:
    """Walk a map.

    SOURCE is a server's URL, a res folder, a source folder or a picture. Without one, walk the demo.
    """
    from ..viewer.options import Options
    from ..viewer.route import Route
    from ..viewer.window import open_window

    options = Options(route=Route.read(route) if route else None, **choices)
    if options.route and options.tour:
        raise click.UsageError("give --route or --tour, not both")
    if options.screenshot and not options.screenshot.parent.is_dir():
        raise FogwalkError(
            f"cannot save {options.screenshot}: there is no folder {options.screenshot.parent}"
        )

    with (
        _served(source, options.map_id, cache_dir or user_cache_path("fogwalk")) as url,
        closing(open_window(options.size, headless=options.headless)) as window,
    ):
        from ..viewer.app import run  # It imports GL, which has to wait for the window's options.

        run(window, url, options)


@contextmanager
def _served(source: str | None, map_id: str | None, cache: Path) -> Iterator[str]:
    """The URL to play. Anything local gets a server of its own, and art is built first."""
    from fogwalk_server.server.child import child_server

    if source and "://" in source:
        yield source
        return
    res = Path(source) if source else next(filter(Path.is_dir, DEMO_HOMES))
    if not res.exists():
        raise FogwalkError(
            f"{res} does not exist; name a picture, a folder, or a URL that starts with http://"
        )
    with ExitStack() as stack:
        if not (res / "map").is_dir():
            cache.mkdir(parents=True, exist_ok=True)
            art, res = res, Path(stack.enter_context(TemporaryDirectory(prefix="build-", dir=cache)))
            build_with_progress(art, res, map_id)
        yield stack.enter_context(child_server(res))
