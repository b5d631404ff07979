"""fogwalk play"""

import re
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import click

from fogwalk_format.errors import FogwalkError

from ..styles import FogStyle, OccluderMode
from .net import header_option, link_option, parsed_by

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
@click.option("--size", type=parsed_by(_size), default="1280x720", metavar="WxH", help="The window's size.")
@click.option("--zoom", type=click.FloatRange(0.001, 4), help="The zoom to start at.  [default: by the map's scale]")
@click.option(
    "--sight", type=click.FloatRange(1), metavar="PX", help="How far the player sees.  [default: by the map's scale]"
)
@click.option("--fog", type=click.Choice(FogStyle, case_sensitive=False), default="smooth")
@click.option("--fog-tile", type=click.IntRange(8, 512), default=32, metavar="PX", help="The tile size of tile fog.")
@click.option("--fog-sheet", type=Path, metavar="FILE", help="A mask sheet of 4x4 frames for tile fog.")
@click.option("--lasting-fog", "lasting", is_flag=True, help="Fog never returns once it has lifted.")
@click.option("--fresh", is_flag=True, help="Forget all that was explored of this source, and reset its doors.")
@click.option("--occluders", type=click.Choice(OccluderMode, case_sensitive=False), default="fade")
@click.option("--radius", type=click.IntRange(0, 8), default=1, help="Chunks to prefetch on each side of the player.")
@click.option("--cache-dir", type=Path, metavar="DIR", help="Where to keep downloaded files.  [default: the user's]")
@header_option
@link_option
@click.option("--no-hud", "hud", flag_value=False, default=True, show_default=False, help="Hide the minimap and help.")
@click.option("--headless", is_flag=True, help="Show no window. With no route, take the tour.")
@click.option("--tour", is_flag=True, help="Walk the map unattended, through a portal, and exit.")
@click.option("--route", type=Path, metavar="FILE", help='Follow {"points": [[seconds, x, y], ...]} and exit.')
@click.option("--trace", type=click.File("w", lazy=True), metavar="FILE", help="Write a line of JSON for each frame.")
@click.option("--screenshot", type=Path, metavar="FILE", help="Save the last frame as a PNG.")
def play(
    source: str | None,
    net: str | None,
    radius: int,
    cache_dir: Path | None,
    headers: Sequence[tuple[str, str]],
    route: Path | None,
    tour: bool,
    lasting: bool,
    fog_tile: int,
    fog_sheet: Path | None,
    **choices: Any,
) -> None:
    """Walk a map.

    SOURCE is a server's URL, a res folder, or anything that build takes. Without one, walk the demo. Edits to a
    source show as they are saved.

    A lone picture is taken to have squares of 32 px. For 128, put scale = 4 in a TOML file of the same name beside it.
    """
    from platformdirs import user_cache_path, user_data_path

    from fogwalk_format.layout import check_map_id
    from fogwalk_format.urls import public_name
    from fogwalk_server.child import ChildServer
    from fogwalk_server.live import ChildBuilder

    from ..fog import MASK_SHEET, Look, Sheet
    from ..route import Route
    from ..streaming.settings import Streaming
    from ..viewer.options import Options
    from ..viewer.window import open_window

    is_remote = source is not None and "://" in source
    home = source or next(filter(Path.is_dir, DEMO_HOMES))
    streaming = Streaming(
        radius=radius,
        headers=dict(headers),
        cache_dir=cache_dir or (user_cache_path("fogwalk") if is_remote else None),  # Local maps are on disk already.
        home=public_name(str(home)) if is_remote else str(Path(home).resolve()),
    )
    if route and tour:
        raise click.UsageError("give --route or --tour, not both")
    tour |= choices["headless"] and not route
    if route and choices["zoom"] is None:
        choices["zoom"] = 1
    check_map_id(choices["map_id"])
    options = Options(
        route=Route.read(route) if route else None,
        tour=tour,
        look=Look(
            lasting=lasting, fog_tile=fog_tile, fog_sheet=Sheet.load(fog_sheet, MASK_SHEET) if fog_sheet else None
        ),
        streaming=streaming,
        save_dir=None if route or tour else user_data_path("fogwalk") / "saves",
        **choices,
    )
    if options.screenshot and not options.screenshot.parent.is_dir():
        raise FogwalkError(f"cannot save {options.screenshot}: there is no folder {options.screenshot.parent}")

    with ExitStack() as stack:
        served: str | Path = str(home) if is_remote else Path(home)
        builder = None
        if isinstance(served, Path) and _needs_building(served):
            builder = stack.enter_context(closing(ChildBuilder(served, options.map_id)))
            for error in builder.wait():
                click.echo(f"Warning: {error}", err=True)
            served = builder.res
        server = stack.enter_context(closing(ChildServer(served, net or "off"))) if net or not is_remote else None
        window = stack.enter_context(closing(open_window(options.size, headless=options.headless)))
        from ..viewer.app import run  # It imports GL, which has to wait for the window's options.

        run(window, server.url if server else str(served), server, builder, options)


def _needs_building(source: Path) -> bool:
    if not source.exists():
        shown = str(source).partition("?")[0]  # It may be a signed URL that lacks its scheme.
        raise FogwalkError(f"{shown} does not exist; name a picture, a folder, or a URL that starts with http://")
    return not (source / "map").is_dir()
