"""Links and faults as people type them."""

import os
import re
from dataclasses import fields, replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from fogwalk_format.errors import InvalidValue

from .faults import Cut, Drip, Fault, Flip, Login, Reset, Stall, Status
from .link import Link, Outage, Steady, Trace

MAX_TRACE_BYTES = 64 * 2**20


class Conditions(NamedTuple):
    """What a LINK stands for."""

    link: Link | None = None
    faults: tuple[Fault, ...] = ()


_SLOW_4G = Link(Steady(1638.4), 0.150, up=Steady(750))
_FLAKES = (
    Status(503, retry_after=1, chance=0.03),
    Reset(chance=0.03),
    Login(chance=0.01),
    Stall(20, chance=0.01),
    Stall(20, at=0.5, chance=0.01),
    Drip(chance=0.01),
    Cut(chance=0.03),
    Flip(chance=0.02),
)
PRESETS = {
    "off": Conditions(),
    "cable": Conditions(Link(Steady(5000), 0.028, up=Steady(1000))),
    "dsl": Conditions(Link(Steady(1500), 0.050, up=Steady(384))),
    "slow-4g": Conditions(_SLOW_4G),
    "3g": Conditions(Link(Steady(700), 0.300, up=Steady(700))),
    "edge": Conditions(Link(Steady(240), 0.840, up=Steady(200))),
    "flaky": Conditions(_SLOW_4G, _FLAKES),
}
FAULTS = {kind.__name__.lower(): kind for kind in (Status, Reset, Stall, Drip, Cut, Flip, Login)}
LINK_FORMS = (
    f"a LINK is a preset ({', '.join(PRESETS)}), a rate and round trip such as 1600kbit,150ms, "
    "or a Mahimahi trace file; any may be followed by ,40ms or ,up=384kbit or ,jitter=20ms or ,outage=10s+5s"
)

_NUMBER = r"([0-9]{1,12}(?:\.[0-9]{1,12})?)"
_TIME = rf"{_NUMBER}(ms|s)"
_KBITS = {"": 0.001, "k": 1, "m": 1000, "g": 1e6}


def parse_link(text: str) -> Conditions:
    """Read a LINK.

    >>> parse_link("1.6 Mbit/s, 150 ms").link
    Link(capacity=Steady(kbit=1600.0), round_trip=0.15, jitter=0, outages=(), up=None)
    """
    first, *terms = [text] if os.path.isfile(text) else text.split(",")
    link: Link | None
    faults: tuple[Fault, ...] = ()
    if _tidy(first) in PRESETS:
        link, faults = PRESETS[_tidy(first)]
    elif capacity := _capacity(first):
        link = Link(capacity)
    else:
        raise InvalidValue(f"{first!r} is not a link: {LINK_FORMS}")

    for term in terms:
        if link and (found := re.fullmatch(_TIME, _tidy(term))):
            link = replace(link, round_trip=_seconds(*found.groups()))
        elif link and _tidy(term).startswith("up=") and (capacity := _capacity(term.partition("=")[2].strip())):
            link = replace(link, up=capacity)
        elif link and (found := re.fullmatch(f"jitter={_TIME}", _tidy(term))):
            link = replace(link, jitter=_seconds(*found.groups()))
        elif link and (found := re.fullmatch(rf"outage={_TIME}\+{_TIME}", _tidy(term))):
            outage = Outage(_seconds(*found.group(1, 2)), _seconds(*found.group(3, 4)))
            link = replace(link, outages=tuple(sorted([*link.outages, outage])))
        else:
            raise InvalidValue(f"{term!r} has no place in {text!r}: {LINK_FORMS}")
    return Conditions(link, faults)


def parse_fault(text: str) -> Fault:
    """Read a fault's name and its settings.

    >>> parse_fault("status,code=429,path=*.jpg,first=2")
    Status(path='*.jpg', chance=1, first=2, code=429, retry_after=None)
    """
    name, *terms = (term.strip() for term in text.split(","))
    if (kind := FAULTS.get(name.lower())) is None:
        raise InvalidValue(f"{name!r} is not a fault; choose from: {', '.join(FAULTS)}")
    known = [each.name for each in fields(kind)]
    settings = {key.replace("-", "_"): value for key, _, value in (term.partition("=") for term in terms)}
    if unknown := settings.keys() - set(known):
        raise InvalidValue(f"{name} has no setting {min(unknown)!r}; it takes {'=, '.join(known)}=")
    if bare := [key for key, value in settings.items() if not value]:
        raise InvalidValue(f"{bare[0]} needs a value in {text!r}")
    try:
        return msgspec.convert(settings, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InvalidValue(f"{text!r} is not a fault: {str(error).replace('`$.', '`')}") from None


def read_trace(file: Path) -> Trace:
    """Read a Mahimahi trace: one line per packet, giving the millisecond at which it can pass."""
    if file.stat().st_size > MAX_TRACE_BYTES:
        raise InvalidValue(f"{file} is larger than {MAX_TRACE_BYTES // 2**20} MiB, the limit for a trace")
    times = [0]
    for number, line in enumerate(file.read_text("utf-8-sig", "replace").splitlines(), 1):
        if word := line.strip():
            if not (word.isdecimal() and len(word) < 13 and int(word) >= times[-1]):
                raise InvalidValue(
                    f"{file}, line {number}: {word[:40]!r} should be a whole number of milliseconds, "
                    f"{times[-1]} or more, as in a Mahimahi trace"
                )
            times.append(int(word))
    if not times[-1]:
        raise InvalidValue(f"{file} is not a Mahimahi trace: it needs a line with a time above 0 ms")
    return Trace(tuple(times[1:]))


def _capacity(term: str) -> Steady | Trace | None:
    if rate := re.fullmatch(rf"{_NUMBER}([kmg]?)bit(?:/s)?", _tidy(term)):
        return Steady(float(rate[1]) * _KBITS[rate[2]])
    return read_trace(Path(term)) if os.path.isfile(term) else None


def _tidy(term: str) -> str:
    return "".join(term.lower().split())


def _seconds(number: str, unit: str) -> float:
    return float(number) / (1000 if unit == "ms" else 1)
