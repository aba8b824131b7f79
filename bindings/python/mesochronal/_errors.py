from ._results import Result


class MesochronalError(Exception):
    """The command failed. If this is not one of the subclasses, the cause is a bug."""


class InputError(MesochronalError, ValueError):
    """The data or an option is invalid, or the problem exceeds a limit."""


class NodeError(MesochronalError, RuntimeError):
    """Node.js is missing or too old."""


class Interrupted(KeyboardInterrupt):
    """The run was interrupted. `result` is the partial result, or None if there was none yet."""

    result: Result | None = None
