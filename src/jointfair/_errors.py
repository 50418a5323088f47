"""The one error that users are expected to meet."""


class InputError(ValueError):
    """The data or a setting cannot be used. The message names the cause and the remedy."""
