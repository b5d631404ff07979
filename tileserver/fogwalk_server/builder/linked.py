"""A source and the maps that its portals lead to, kept built for `fogwalk play`."""

from itertools import islice
from pathlib import Path

from .drafts import Draft

MAX_MAPS = 8  # nearest by portal first


class LinkedMaps:
    def __init__(self, source: Path, res: Path, map_id: str | None) -> None:
        self._res = res
        self.first = Draft(source, res, map_id)
        self.drafts = [self.first]

    def build(self) -> None:
        """Build those that are due, and follow the portals afresh."""
        known = {draft.source: draft for draft in self.drafts}
        drafts, sources = [self.first], {self.first.source.resolve()}
        for draft in islice(drafts, MAX_MAPS):  # The list grows as portals are found.
            if draft.is_due:
                draft.build()
            for link in map(Path.resolve, draft.built.links if draft.built else ()):
                if link not in sources:
                    sources.add(link)
                    drafts.append(known.get(link) or Draft(link, self._res, None))
        self.drafts = drafts[:MAX_MAPS]
