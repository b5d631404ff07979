"""Every error that Fogwalk raises on purpose. Each message names the cause and can be shown as it is."""


class FogwalkError(Exception):
    """The base of the family."""


class InvalidValue(FogwalkError, ValueError):
    """An argument is out of range, or has the wrong shape."""


class BuildError(FogwalkError):
    """A source cannot be read, or its map cannot be published."""


class Damaged(FogwalkError):
    """A published file is not what its manifest, or the format, says that it is."""


class Refused(FogwalkError):
    """The server answers, but will not give the file. Asking again soon is pointless."""


class NotFound(Refused):
    """The server has no such map or file."""


class Unavailable(FogwalkError):
    """The server cannot be reached, or fails to answer. Asking again later may work."""

    def __init__(self, message: str, retry_after: float = 0, *, overloaded: bool = False) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """The seconds for which the server asked to be spared this request or, if `overloaded`, any."""
        self.overloaded = overloaded


def expect(name: str, value: object, *kinds: type) -> None:
    """Refuse a wrong type where it is given, if it would otherwise fail later or on another thread."""
    if not isinstance(value, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise InvalidValue(f"{name} must be {'an' if wanted[0] in 'AEIOUaeiou' else 'a'} {wanted}, not {value!r}")
