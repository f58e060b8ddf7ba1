"""The one error that the readers raise."""


class ScanError(ValueError):
    """A scan or mask that cannot be used. The message gives the finding and the remedy."""
