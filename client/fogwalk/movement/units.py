"""A crowd's state: an array for each thing that is known of a unit, in order of id. Points are complex numbers."""

import numpy as np

from fogwalk_format.errors import InvalidValue

from ..fog.arrays import Indices
from ..world.bodies import Numbers


class Units:
    def __init__(self) -> None:
        self.id = np.zeros(0, np.intp)
        self.at = np.zeros(0, complex)
        """Where it will be at the end of the step that is under way."""
        self.is_by_wall = np.zeros(0, bool)
        """Whether that step starts or ends near a wall."""
        self.ends_by_wall = np.zeros(0, bool)
        self.radius = np.zeros(0)
        self.width = np.zeros(0, np.intp)
        """Of its lattice."""
        self.speed = np.zeros(0)
        self.velocity = np.zeros(0, complex)

        self.pace = np.zeros(0)
        """The share of its speed that those ahead allow it."""
        self.swerve = np.zeros(0)
        """The tangent of the angle by which it turns aside from them."""
        self.dodge = np.zeros(0)
        """The angle by which it turns to its right, to get past strangers."""
        self.delay = np.zeros(0)
        """The seconds for which strangers have lately held it up."""
        self.aside = np.zeros(0, complex)
        """Where one that stands steps to let them by, as a share of its speed."""

        self.is_sent = np.zeros(0, bool)
        self.goal = np.zeros(0, complex)
        self.within = np.zeros(0)
        """How near to the goal it has been told to come."""
        self.host = np.zeros(0)
        """The radius of a stranger that stands on its goal, once it has come up to that one."""
        self.has_yielded = np.zeros(0, bool)
        """Whether it has stood among passers-by, or short of a host. It goes on once they have gone."""
        self.tries = np.zeros(0)
        """How often it has done so lately."""
        self.is_walking = np.zeros(0, bool)
        """One that is sent and not walking has settled."""
        self.is_arriving = np.zeros(0, bool)
        """Whether it was walking when the step that is under way began."""
        self.headway = np.zeros(0)
        """The share of its speed that it has lately made good."""
        self.berth = np.zeros(0)
        """How near to the goal it need come, given those that are nearer."""
        self.is_nearest = np.zeros(0, bool)

        self.leash = np.zeros(0)
        """How far from the goal it has been to make way, and so may stay."""
        self.nudge = np.zeros(0, complex)
        """The direction in which others ask a settled unit to move."""
        self.nudge_limit = np.zeros(0)
        """How far from the goal they may ask it to go."""

        self.aimed_for = np.zeros(0, complex)
        """Where the goal was when the waypoint was chosen."""
        self.waypoint = np.zeros(0, complex)
        self.beyond = np.zeros(0)
        """The way left after the waypoint, in px. It is infinite while there is no known way."""
        self.is_direct = np.zeros(0, bool)
        """Whether the waypoint is the goal, and so moves with it."""
        self.is_round_corner = np.zeros(0, bool)
        """Whether the goal is near and can be reached, but not in a straight line."""
        self.aim_at = np.zeros(0)
        """The time at which to choose a waypoint again. With 0, even a settled unit does so at once."""
        self.route = np.zeros(0, np.intp)
        """The number of the route that it follows, or 0."""
        self.request = np.zeros(0, np.intp)
        """The number of the search that will give it a new one, or 0."""

    def __len__(self) -> int:
        return len(self.id)

    def way_left(self) -> Numbers:
        left: Numbers = np.abs(self.waypoint - self.at) + self.beyond
        return left

    def lookup(self, ids: Indices) -> tuple[Indices, Indices]:
        """The indices of those ids that are here, and the ids that are not."""
        indices = self.id.searchsorted(ids)
        is_here = self.id.take(indices, mode="clip") == ids if len(self) else np.zeros(len(ids), bool)
        return indices[is_here], ids[~is_here]

    def find(self, ids: Indices) -> Indices:
        if np.array_equal(ids, self.id):
            return np.arange(len(ids))
        indices, unknown = self.lookup(ids)
        if len(unknown):
            raise InvalidValue(f"there is no unit with the id {unknown[0]}")
        return indices

    def add(self, ids: Indices) -> Indices:
        """Each id's index. New units are all zeros."""
        indices, new = self.lookup(ids)
        if not len(new):
            return indices
        count = len(self)
        for name, array in vars(self).items():
            setattr(self, name, np.concatenate([array, np.zeros(len(new), array.dtype)]))
        self.id[count:] = new
        if np.any(self.id[1:] < self.id[:-1]):
            self._keep(self.id.argsort(kind="stable"))
        return self.find(ids)

    def remove(self, indices: Indices) -> None:
        self._keep(np.delete(np.arange(len(self)), indices))

    def _keep(self, indices: Indices) -> None:
        for name, array in vars(self).items():
            setattr(self, name, array[indices])


def groups(keys: np.ndarray) -> list[Indices]:
    """The indices of each set of equal keys.

    >>> [each.tolist() for each in groups(np.array([7, 3, 7]))]
    [[1], [0, 2]]
    """
    if not len(keys):
        return []
    if (keys == keys[0]).all():
        return [np.arange(len(keys))]
    order = keys.argsort(kind="stable")
    ordered = keys[order]
    return np.split(order, np.flatnonzero(ordered[1:] != ordered[:-1]) + 1)
