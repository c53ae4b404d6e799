"""The one way in which an export is refused."""


class ExportError(Exception):
    """Something in the file has no counterpart in BVM. The message says what, and where it is."""
