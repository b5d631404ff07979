"""How much of a map's first view has come."""


class Progress:
    """It never goes back, though more may turn out to be needed."""

    def __init__(self) -> None:
        self.share = 0.0
        self._most_awaited = 1

    def advance(self, awaited: int) -> bool:
        """Take in how many things are still awaited, and return whether the share has grown."""
        self._most_awaited = max(self._most_awaited, awaited)
        before, self.share = self.share, max(self.share, 1 - awaited / self._most_awaited)
        return self.share > before
