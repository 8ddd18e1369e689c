"""The error that a user can mend, and how it suggests the mending."""

from collections.abc import Iterable
from difflib import get_close_matches

LISTED_CHOICES = 12


class Mistake(ValueError):
    """A mistake in the call, the space or the data: one message, exit status 2."""


def require(holds: bool, subject: str, expected: str, given: object) -> None:
    if not holds:
        raise Mistake(f"{subject} must be {expected}, not {given!r}.")


def require_count(subject: str, given: object, least: int = 1) -> None:
    counted = type(given) is int and given >= least
    require(counted, subject, f"a whole number, {least} or more", given)


def require_texts(owner: object, *fields: str) -> None:
    for name in fields:
        given = getattr(owner, name)
        require(isinstance(given, str), f"The {name} of a {type(owner).__name__}", "text", given)


def require_hashable(value: object) -> None:
    try:
        hash(value)
    except TypeError as error:
        raise Mistake(
            f"{type(value).__name__} is looked up by its value, so it must be a frozen dataclass, "
            f"with tuples in place of lists and dicts ({error})."
        ) from None


def unknown(kind: str, name: object, valid: Iterable[object]) -> Mistake:
    """The mistake of naming a `kind` of thing that does not exist, with the nearest that does."""
    choices = [str(choice) for choice in valid]
    if not choices:
        return Mistake(f"Unknown {kind} {name!r}: there are none.")
    nearest = get_close_matches(str(name), choices, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    more = ", ..." if len(choices) > LISTED_CHOICES else ""
    listed = ", ".join(choices[:LISTED_CHOICES]) + more
    return Mistake(f"Unknown {kind} {name!r}.{hint} Valid: {listed}.")
