"""What `fogwalk play` was asked for."""

from dataclasses import dataclass
from pathlib import Path

from fogwalk_server.format.geometry import Size

from ..route import Route
from ..streaming.settings import Streaming


@dataclass(frozen=True)
class Options:
    map_id: str | None
    size: Size
    fog: str
    occluders: str
    streaming: Streaming
    hud: bool
    headless: bool
    tour: bool
    route: Route | None
    trace: Path | None
    screenshot: Path | None
