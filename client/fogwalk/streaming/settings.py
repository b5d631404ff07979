"""What a game can choose about streaming."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike

from platformdirs import user_cache_path

from fogwalk_format.errors import InvalidValue

MIB = 2**20


@dataclass(frozen=True, kw_only=True)
class Streaming:
    """Budgets are in bytes. What is on screen is kept even if that goes over one."""

    radius: int = 1
    """Chunks on each side of the player's that are always loaded: 1 is the 3x3 window."""
    max_requests: int = 9
    ram_budget: int = 128 * MIB
    gpu_budget: int = 128 * MIB
    disk_budget: int = 512 * MIB
    cache_dir: str | PathLike[str] | None = field(default_factory=lambda: user_cache_path("fogwalk"))
    """None turns the disk cache off."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Sent to the server, and never to another host that it redirects to."""
    home: str | None = None
    """The name under which the server is remembered, if its URL changes from run to run."""

    def __post_init__(self) -> None:
        if not (0 <= self.radius <= 8 and 1 <= self.max_requests <= 64):
            raise InvalidValue(
                f"radius must be 0 to 8 and max_requests 1 to 64, not {self.radius} and {self.max_requests}"
            )
        for name, value in self.headers.items():
            if not (name + value).isprintable():
                raise InvalidValue(f"the header {name!r} has a line break or a control character in it")
