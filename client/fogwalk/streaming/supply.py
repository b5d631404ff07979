"""How far each wanted file has come, and the work that takes it further: fetching, checking, decoding and keeping."""

from collections.abc import Callable, Container, Iterator

from fogwalk_format.errors import FogwalkError

from .decoder import Decoder, Done
from .disk import DiskCache
from .downloads import Download, Downloads, Heard
from .files import Decoded, File, Guess, ItemFile, StampedFile
from .hosts import Host
from .memory import Memory
from .messages import Evicted, Loaded, Message
from .scheduler import Wish
from .visit import Want


class Supply:
    """It sends all that enters and leaves its memory to the game. Then it tells `decoded`, of failures too."""

    def __init__(
        self, host: Host, disk: DiskCache | None, ram_budget: int, send: Callable[[Message], None], decoded: Done
    ) -> None:
        self.memory = Memory(ram_budget)
        self.decoder = Decoder(disk, self._keep)
        self._host, self._disk, self._send, self._decoded = host, disk, send, decoded
        self._downloads = Downloads(disk)

    def want(self, wants: list[Want]) -> list[Want]:
        """Keep these files, and decode what has come of them. Return the wants that are not met."""
        self.memory.want([want.file for want in wants if isinstance(want.file, StampedFile)])
        self._evict()
        self.decoder.clear()
        unmet: list[Want] = []
        files: dict[str, File] = {}
        for want in wants:
            # Two versions of a map may want one address. The first has it.
            if not self._is_met(want) and files.setdefault(want.address, want.file) == want.file:
                unmet.append(want)
                if isinstance(want.file, StampedFile):
                    self._decode_if_grown(want, self._downloads.of(want.address, want.file))
        return unmet

    def wishes(self, unmet: list[Want], failing: Container[str]) -> Iterator[Wish]:
        """For the bytes that have yet to be downloaded. Those on disk cost nothing, unless they must back off."""
        stops: dict[str, int] = {}
        for want in unmet:
            file, address, stop = want.file, want.address, want.stop
            reached, is_free = 0, False
            if isinstance(file, StampedFile):
                download = self._downloads.of(address, file)
                reached, is_free = len(download.content), download.is_on_disk and address not in failing
            if (size := stop - stops.get(address, reached)) > 0:
                stops[address] = stop
                yield Wish(address, stop, 0 if is_free else size, want.on_screen, isinstance(file, ItemFile))

    def trim(self, addresses: Container[str]) -> None:
        """Make room among the downloads of all other files."""
        self._downloads.trim(addresses)

    async def fetch(self, want: Want, stop: int, heard: Heard) -> int:
        """Go on to byte `stop`, or as far as the disk cache has the file. Return how many bytes are at hand."""
        download = self._downloads.of(want.address, want.file if isinstance(want.file, StampedFile) else None)

        def grew(size: int) -> None:
            heard(size)
            self._decode_if_grown(want, download)

        if self._disk and download.is_on_disk:
            await download.recall(self._disk)
        elif len(download.content) < stop:
            await download.fetch(self._host, want.address, stop, grew)
        self._decode_if_grown(want, download)
        return len(download.content)

    def _is_met(self, want: Want) -> bool:
        if isinstance(want.file, StampedFile):
            return self.memory.stage(want.file) >= want.stage
        return isinstance(want.file, Guess) and want.file.path in want.visit.guessed

    def _decode_if_grown(self, want: Want, download: Download) -> None:
        if download.file and download.stage > self.memory.stage(download.file):
            self.decoder.add(want._replace(file=download.file), download)

    def _keep(self, want: Want, result: Decoded | FogwalkError) -> None:
        file = want.file
        assert isinstance(file, StampedFile)
        if isinstance(result, FogwalkError) or result.stage == len(file.stages):
            self._downloads.drop(want.address)
        if isinstance(result, Decoded):
            self.memory.put(file, result)
            self._send(Loaded(file, result))
            self._evict()
        self._decoded(want, result)

    def _evict(self) -> None:
        for file in self.memory.evict():
            self._send(Evicted(file))
