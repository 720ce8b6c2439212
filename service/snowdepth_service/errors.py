"""Conditions that only a request can meet. http/errors.py gives each its status."""

from snowdepth.errors import SnowdepthError


class UnauthorizedError(SnowdepthError):
    """No key, or one that is not known."""


class ForbiddenError(SnowdepthError):
    """A stranger, at a service that has no keys and so is only for its own machine."""


class RequestError(SnowdepthError):
    """A parameter or a tensor that is unknown, repeated or malformed."""


class UnreadableError(SnowdepthError):
    """A body in an encoding or a wrapping that is not supported."""


class UnacceptableError(SnowdepthError):
    """An Accept header that allows none of the formats."""


class StalledError(SnowdepthError):
    """An upload that stopped part way."""


class BusyError(SnowdepthError):
    """Too much work in flight to take this request as well."""


class NotReadyError(SnowdepthError):
    """The service, or a model, has no version that it can answer with."""
