"""The one family of exceptions that rootn raises."""


class RootnError(Exception):
    """Base of every exception that rootn raises on purpose."""


class InvalidArgument(RootnError, ValueError):
    """An argument that cannot be used: the message gives its name, its value and the remedy."""

    def __init__(self, name: str, problem: str, remedy: str) -> None:
        super().__init__(name, problem, remedy)

    def __str__(self) -> str:
        return "{} {}. {}.".format(*self.args)


class NoLimit(InvalidArgument):
    """The design has no √n limit: Γ is singular, Σ is infinite, or the target does not exist."""


class Unsupported(RootnError, ValueError):
    """A loss and a penalty that cannot be solved together to a certificate."""


class NotCertified(RootnError):
    """A fit that could not be shown to be a minimiser."""


class VerdictError(RootnError, AssertionError):
    """Evidence that was required to hold, and does not."""
