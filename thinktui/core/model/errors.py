"""Errors whose message is fit to show to a user or a model as it is."""


class ThinktuiError(Exception):
    """The base of every error that thinktui raises on purpose."""


class InvalidArguments(ThinktuiError, ValueError):
    """A call's arguments have no plain meaning."""


class SpoolError(ThinktuiError):
    """The spool could not be read or written."""


class SpoolBusy(SpoolError):
    """Another writer kept the spool's lock for longer than the caller would wait. Nothing was written."""
