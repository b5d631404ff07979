"""Test any HTTP client against a slow or broken network. docs/network-testing.md is the manual."""

from fogwalk_server.netsim.faults import Cut, Drip, Fault, Flip, Login, Reset, Stall, Status
from fogwalk_server.netsim.link import Link, Outage, Steady
from fogwalk_server.netsim.network import Exchange

from .maps import make_map
from .servers import Proxy, TileServer, until, wait_until
from .walks import Walk, simulate_walk

__all__ = [
    "Cut",
    "Drip",
    "Exchange",
    "Fault",
    "Flip",
    "Link",
    "Login",
    "Outage",
    "Proxy",
    "Reset",
    "Stall",
    "Status",
    "Steady",
    "TileServer",
    "Walk",
    "make_map",
    "simulate_walk",
    "until",
    "wait_until",
]
