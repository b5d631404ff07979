"""What `fogwalk play` was asked for."""

from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from fogwalk_format.geometry import Size

from .. import Look, Streaming
from ..route import Route


@dataclass(frozen=True)
class Options:
    map_id: str | None
    size: Size
    fog: str
    occluders: str
    sight: float | None
    zoom: float | None
    look: Look
    streaming: Streaming
    save_dir: Path | None
    fresh: bool
    hud: bool
    headless: bool
    tour: bool
    route: Route | None
    trace: TextIO | None
    screenshot: Path | None
