from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

_MAX_NAMED = 5
_MAX_SHOWN_CHARACTERS = 60


class ReadError(ValueError):
    """Input that is malformed, or that could be read in more than one way.

    Attributes:
        problem: The place and the cause.
        remedies: The options that may settle it, each with its value.
    """

    def __init__(self, problem: str, *remedies: tuple[str, Any]) -> None:
        super().__init__(problem, *remedies)
        self.problem, self.remedies = problem, remedies

    def explain(self, spell: Callable[[str, Any], str]) -> str:
        """The message, with each option written by :obj:`spell`."""
        options = " or ".join(spell(*remedy) for remedy in self.remedies)
        return f"{self.problem} Try {options}." if options else self.problem

    def __str__(self) -> str:
        return self.explain(lambda option, value: f"{option}={value!r}")


@contextmanager
def reading(source: object, kind: str) -> Iterator[None]:
    """Names the file in a library's failure to parse it."""
    try:
        yield
    except ReadError, FileNotFoundError, IsADirectoryError, PermissionError:
        raise
    except Exception as error:  # Damaged files fail in many ways, by zlib, struct and others.
        raise ReadError(f"{source} cannot be read as {kind}: {str(error).rstrip('.')}.") from error


def shown(text: str) -> str:
    """Users' text in quotes, cut short, and with control characters escaped."""
    return repr(text[:_MAX_SHOWN_CHARACTERS]) + "..." * (len(text) > _MAX_SHOWN_CHARACTERS)


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(shown, names[:_MAX_NAMED])) + ", ..." * (len(names) > _MAX_NAMED)
