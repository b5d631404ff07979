"""fogwalk build"""

import gc
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from fogwalk_server.builder import Built


@click.command()
@click.argument("source", type=Path)
@click.option("--id", "map_id", metavar="ID", help="The map's id.  [default: the source's name]")
@click.option("--out", type=Path, default="res", show_default=True, metavar="RES", help="The res folder.")
@click.option("--quality", type=click.IntRange(1, 100), help="JPEG quality, in place of map.toml's.")
@click.option("--background", metavar="COLOUR", help="What shows through transparency, such as white or '#336699'.")
@click.option("--preview", type=Path, metavar="PNG", help="Also write a picture with walls, portals and doors marked.")
@click.option("--watch", is_flag=True, help="Build again after each edit, until Ctrl-C. Open viewers follow.")
def build(source: Path, map_id: str | None, out: Path, watch: bool, **options: Any) -> None:
    """Publish art as RES/map/ID/.

    SOURCE is a picture, a source folder, a Tiled map or a Universal VTT file.
    """
    gc.disable()  # Searching the modules for garbage, as they load and at exit, takes a tenth of a small build.
    from fogwalk_server import builder
    from fogwalk_server.builder.progress import progress_bar

    gc.freeze()
    gc.enable()
    if watch and source.exists():
        _watch(source, out, map_id, **options)
        return
    with progress_bar(source.name) as progress:
        built = builder.build(source, out, map_id, progress=progress, **options)
    _report(built)


def _watch(source: Path, res: Path, map_id: str | None, **options: Any) -> None:
    from fogwalk_format.layout import check_map_id
    from fogwalk_server.builder.drafts import Draft, edits
    from fogwalk_server.builder.settling import settling

    check_map_id(map_id)
    draft = Draft(source, res, map_id, live=True, **options)
    with suppress(KeyboardInterrupt), settling(res / "map" / draft.map_id):
        for _ in edits(lambda: [draft]):
            was_good, error_before = draft.built and not draft.error, draft.error
            draft.build()
            if draft.error:
                if draft.error != error_before:
                    click.echo(f"Error: {draft.error}", err=True)
            elif draft.built and (draft.built.changed or not was_good):
                _report(draft.built)


def _report(built: "Built") -> None:
    click.echo(f"{'Built' if built.changed else 'Nothing has changed in'} {built.folder}\n{built.summary}")
    for warning in built.warnings:
        click.echo(f"Warning: {warning}", err=True)
