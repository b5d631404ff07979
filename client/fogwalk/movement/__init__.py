"""Getting about on a map, alone or in crowds. No I/O, clock or GL.

A search is a generator that yields after each step of about a third of a millisecond. Its owner runs a few steps
a frame, and cancels it by dropping it. So no search holds anything up, and none depends on the machine's speed.
"""

from .crowd import Crowd
from .paths import find_path
from .walker import Walker

__all__ = ["Crowd", "Walker", "find_path"]
