import asyncio
from types import SimpleNamespace

import pytest

from fogwalk import InvalidValue
from fogwalk.testing import Cut, Link, Outage, Reset, Status, Steady
from fogwalk_server.netsim.faults import Hangup, Reply
from fogwalk_server.netsim.network import Network
from fogwalk_server.netsim.spec import parse_fault, parse_link
from fogwalk_server.netsim.virtual import run_virtually
from tests.support import shared


async def get(network, size, path="/file", *, new_connection=False):
    """The virtual time at which a response of this size is whole."""

    async def answer():
        return Reply.of(200, bytes(size))

    with network.exchange(path) as exchange:
        reply = await network.reply(exchange, answer, new_connection=new_connection)
        assert sum([len(piece) async for piece in reply.body]) == reply.length
    return asyncio.get_running_loop().time()


def finishing_times(link, *sizes, **options):
    async def main():
        network = Network(link)
        return await asyncio.gather(*(get(network, size, **options) for size in sizes))

    return run_virtually(main())


@pytest.mark.parametrize(
    ("name", "kbit", "ms"),
    [("edge", 240, 840), ("dsl", 1500, 50), ("cable", 5000, 28), ("3g", 700, 300), ("slow-4g", 1638.4, 150)],
)
def test_a_preset_takes_a_round_trip_and_the_bytes_and_a_new_connection_one_more(name, kbit, ms):
    sending = 50_000 * 8 / kbit / 1000
    assert finishing_times(name, 50_000) == [pytest.approx(ms / 1000 + sending)]
    assert finishing_times(name, 50_000, new_connection=True) == [pytest.approx(ms / 500 + sending)]


def upload_times(link, *sizes):
    async def put(network, size):
        with network.exchange("/") as exchange:
            async for _ in network.upload(exchange, Reply.of(200, bytes(size)).body):
                pass
        assert exchange.bytes_up == size
        return asyncio.get_running_loop().time()

    async def main():
        network = Network(link)
        rival = asyncio.create_task(get(network, 10**6))
        times = await asyncio.gather(*(put(network, size) for size in sizes))
        rival.cancel()
        return times

    return run_virtually(main())


@pytest.mark.parametrize(
    ("link", "kbit"),
    [("edge", 200), ("dsl", 384), ("cable", 1000), ("3g", 700), ("slow-4g", 750), ("flaky", 750), ("3g,up=8kbit", 8)],
)
def test_uploads_share_an_uplink_that_downloads_leave_alone(link, kbit):
    assert max(upload_times(link, 30_000, 20_000)) == pytest.approx(50_000 * 8 / kbit / 1000)


def test_virtual_time_is_exact_however_coarse_the_real_clock(monkeypatch):
    monkeypatch.setattr("time.get_clock_info", lambda name: SimpleNamespace(resolution=1 / 64))  # As on Windows.

    async def wake_after(seconds):
        await asyncio.sleep(seconds)
        return asyncio.get_running_loop().time()

    async def both():
        return await asyncio.gather(wake_after(0.001), wake_after(0.01))

    assert run_virtually(both()) == pytest.approx([0.001, 0.01])


def test_an_uplink_may_be_a_trace_and_without_a_rate_has_only_outages(tmp_path):
    (tmp_path / "Up").write_text("100\n700")
    assert upload_times(f"3g,up={tmp_path / 'Up'}", 4500) == [pytest.approx(0.8)]
    assert upload_times("8kbit", 10**6)[0] < 0.001
    assert upload_times("8kbit,outage=0s+3s", 10**6) == [pytest.approx(3, abs=0.001)]


def test_all_connections_share_the_link_evenly():
    short, *long = finishing_times("800kbit", 30_000, 90_000, 90_000)
    assert short == pytest.approx(0.9, abs=0.04)
    assert long == pytest.approx([2.1, 2.1], abs=0.02)


def test_a_cancelled_request_stops_using_the_link():
    async def main():
        network = Network("800kbit")
        rivals = [asyncio.create_task(get(network, 10**6)) for _ in range(63)]
        await asyncio.sleep(1)
        for rival in rivals:
            rival.cancel()
        return await get(network, 100_000)

    assert run_virtually(main()) == pytest.approx(2)


def test_jitter_spreads_the_round_trip_within_its_bound():
    times = finishing_times("1gbit,100ms,jitter=30ms", *[0] * 200)
    assert 0.07 <= min(times) < 0.075
    assert 0.125 < max(times) <= 0.13


def test_an_outage_holds_up_bodies_and_requests():
    assert finishing_times("800kbit,outage=1s+5s", 200_000) == [pytest.approx(7)]
    assert finishing_times("800kbit,100ms,outage=0s+5s", 0) == [pytest.approx(5.1)]


def test_a_change_of_link_reaches_a_response_under_way():
    async def main():
        network = Network("8kbit")
        slow = asyncio.create_task(get(network, 100_000))
        await asyncio.sleep(0.5)
        network.wire.set_plugged(False)
        await asyncio.sleep(60)
        network.set_link("800kbit")
        network.wire.set_plugged(True)
        return await slow

    assert run_virtually(main()) == pytest.approx(61.5, abs=0.02)


def test_a_trace_gives_one_packet_per_line_and_starts_again(tmp_path):
    trace = tmp_path / "a, b.down"
    trace.write_bytes(b"\xef\xbb\xbf10\r\n10\r\n\r\n500\r\n1000\r\n")
    times = [finishing_times(str(trace), 1500 * packets)[0] for packets in (1, 2, 3, 4, 5, 7)]
    assert times == pytest.approx([0.01, 0.01, 0.5, 1, 1.01, 1.5])


@pytest.mark.parametrize("name", ["ATT-LTE-driving-2016.down", "Verizon-EVDO-driving.down"])
def test_a_cellular_trace_is_replayed_packet_for_packet(name):
    file = shared(f"data/traces/{name}")
    assert finishing_times(str(file), 1500 * 3000) == [pytest.approx(int(file.read_text().split()[2999]) / 1000)]


def test_one_seed_gives_the_same_faults_in_any_order():
    def outcomes(paths, seed):
        async def main():
            log = []
            network = Network(None, [Reset(chance=0.3), Cut(chance=0.3)], seed, log)
            await asyncio.gather(*(get(network, 9, path) for path in paths), return_exceptions=True)
            return {path: [each.outcome for each in log if each.path == path] for path in paths}

        return run_virtually(main())

    paths = [f"/{number % 40}" for number in range(200)]
    first = outcomes(paths, seed=1)
    assert first == outcomes(sorted(paths), seed=1) != outcomes(paths, seed=2)
    assert 40 < sum(each.count("reset") for each in first.values()) < 80


def test_flaky_is_slow_4g_with_every_kind_of_fault():
    async def main():
        log = []
        network = Network("flaky", log=log)
        for number in range(600):
            try:
                await get(network, 100, f"/{number}")
            except Hangup:
                continue
        return {fault for exchange in log for fault in exchange.faults}

    assert parse_link("flaky").link == parse_link("slow-4g").link
    assert run_virtually(main()) == {"status", "reset", "login", "stall", "drip", "cut", "flip"}


def test_a_link_may_be_typed_loosely():
    assert parse_link(" 3G ") == parse_link("700kbit,300ms,up=700kbit") == parse_link("0.7 Mbit/s, 0.3 s, UP = 0.7mbit")
    assert parse_link("3g,outage=9s+1s,outage=2s+500ms").link == Link(
        Steady(700), 0.3, 0, (Outage(2, 0.5), Outage(9, 1)), Steady(700)
    )


@pytest.mark.parametrize(
    "text",
    ["", "5g", "1600", "1600kbit,150", "-5kbit", "3g,fast", "3g,up=5", "off,up=5kbit", "off,5ms", "missing.down", "\0"],
)
def test_a_wrong_link_is_shown_the_accepted_forms(text):
    with pytest.raises(InvalidValue, match=r"slow-4g.*1600kbit,150ms.*Mahimahi"):
        parse_link(text)


@pytest.mark.parametrize(
    ("lines", "message"),
    [("1\n2\nabc", "line 3: 'abc'"), ("5\n4", "line 2: '4'.*5 or more"), ("", "above 0"), ("0", "above 0")],
)
def test_a_wrong_trace_is_shown_its_bad_line(tmp_path, lines, message):
    (tmp_path / "t").write_text(lines)
    with pytest.raises(InvalidValue, match=message):
        parse_link(str(tmp_path / "t"))


def test_faults_can_be_typed():
    assert parse_fault("Status, retry-after=3, chance=0.5") == Status(503, 3, chance=0.5)
    for text, message in [
        ("boom", "choose from"),
        ("cut,where=1", "at="),
        ("cut,chance=2", "0 to 1"),
        ("drip,size=x", "size"),
    ]:
        with pytest.raises(InvalidValue, match=message):
            parse_fault(text)
