"""What goes wrong, by the program's exit status. The text of each is the program's message."""

from __future__ import annotations

from typing import Any


class FabricsimError(Exception):
    """The base of all, and by itself a failed verification or an internal fault."""

    #: What the program printed before it failed, such as a sweep with one cut-off point; or None.
    result: Any = None


class InputError(FabricsimError):
    """A scenario, a file or an option cannot be used, or every run was refused."""


class Unfinished(FabricsimError):
    """Some run did not finish, or a result could not be stored."""


class FabricsimWarning(UserWarning):
    """A warning that the program logged."""
