"""The errors that users are meant to read."""


class DataError(ValueError):
    """The input cannot be analysed as given. The message names the cause and the remedy."""


class RenderError(RuntimeError):
    """A document could not be written. The fit and any earlier file are untouched."""
