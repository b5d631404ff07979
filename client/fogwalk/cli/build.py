"""fogwalk build"""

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
def build(source: Path, map_id: str | None, out: Path, **options: Any) -> None:
    """Publish art as RES/map/ID/.

    SOURCE is a picture, a source folder, a Tiled map or a Universal VTT file.
    """
    built = build_with_progress(source, out, map_id, **options)
    click.echo(f"{'Built' if built.changed else 'Nothing has changed in'} {built.folder}\n{built.summary}")
    for warning in built.warnings:
        click.echo(f"Warning: {warning}", err=True)


def build_with_progress(source: Path, res: Path, map_id: str | None, **options: Any) -> "Built":
    from tqdm import tqdm

    from fogwalk_server import builder

    with tqdm(desc=source.name, unit=" chunks", leave=False, disable=None) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        return builder.build(source, res, map_id, progress=advance, **options)
