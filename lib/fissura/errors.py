"""The one error type for a user's mistake."""


class InputError(Exception):
    """Something that the user can mend. The message names the file and the remedy."""
