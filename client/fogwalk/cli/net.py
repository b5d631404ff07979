"""The options that several commands share, all about the network."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from fogwalk_server.netsim.faults import Fault

T = TypeVar("T")


def parsed_by(parse: Callable[[str], T]) -> Callable[[str], T]:
    """An option's type. Some versions of click would drop the reason that a ValueError gives."""

    def convert(text: str) -> T:
        try:
            return parse(text)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return convert


def _link(text: str) -> str:
    from fogwalk_server.netsim.spec import parse_link

    parse_link(text)
    return text


def _fault(text: str) -> "Fault":
    from fogwalk_server.netsim.spec import parse_fault

    return parse_fault(text)


def _header(text: str) -> tuple[str, str]:
    if not (found := re.fullmatch(r"([\w-]+):\s*(.*)", text)):
        raise ValueError("a header looks like 'Authorization: Bearer TOKEN'")
    return found[1], found[2]


header_option = click.option(
    "--header",
    "headers",
    type=parsed_by(_header),
    multiple=True,
    metavar="'NAME: VALUE'",
    help="Send a header to the server.",
)
link_option = click.option(
    "--net",
    type=parsed_by(_link),
    metavar="LINK",
    help="Simulate a link: edge, 3g, slow-4g, dsl, cable, flaky, a rate and round trip "
    "such as 1600kbit,150ms, or a Mahimahi trace file. Add ,up=384kbit for the uplink.",
)


def fault_options(command: Callable[..., Any]) -> Callable[..., Any]:
    fault = click.option(
        "--fault",
        "faults",
        type=parsed_by(_fault),
        multiple=True,
        metavar="FAULT",
        help="Add a fault (status, reset, stall, drip, cut, flip, login), such as cut,chance=0.1",
    )
    return fault(click.option("--seed", default=0, help="One seed always gives the same faults.")(command))
