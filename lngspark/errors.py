"""The two ways input can be wrong."""


class InputError(ValueError):
    """A wrong call or unusable input. The message is complete and meant for the user."""


class Unreadable(Exception):
    """One document can't be used. The batch goes on, and the message becomes its reason."""
