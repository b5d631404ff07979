"""What a player has done to each map, kept in memory and on disk.

frame thread   Saves -> Tracker              what has changed on the open map
                 | jobs     ^ answers
saves thread   Ledger -> Folder              every map's progress, and what is still to be written
"""

from .progress import read_export
from .saves import Saves

__all__ = ["Saves", "read_export"]
