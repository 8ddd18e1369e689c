"""Each set of the user's numbers its classes by itself, so two can mean other things by a label."""

from collections import defaultdict
from collections.abc import Iterable

from study import Mistake, PreparedData
from trainables.data.parts import Part
from trainables.data.user.sources import UserSource


def check_labels(trained: Iterable[Part], scored: Iterable[Part], data: PreparedData) -> None:
    """Bundled sets may share labels on purpose, as letters and digits do."""
    meanings: dict[int, dict[str, Part]] = defaultdict(dict)

    def check(part: Part, users_only: bool) -> None:
        for label, name in _meanings(part, data):
            known = {n: p for n, p in meanings[label].items() if not users_only or _is_users(p)}
            if _is_users(part) and known and name not in known:
                other, first = next(iter(known.items()))
                raise Mistake(
                    f"The label {label} is {other!r} in {first.source.name} and {name!r} in "
                    f"{part.source.name}. Give a set to test on test_set_for=, or a part with "
                    "other classes label_offset=."
                )

    for part in trained:
        check(part, users_only=True)
        for label, name in _meanings(part, data):
            meanings[label].setdefault(name, part)
    for part in scored:
        check(part, users_only=False)


def _meanings(part: Part, data: PreparedData) -> list[tuple[int, str]]:
    names = part.source.class_names(data)
    return [(part.label_offset + number, names[number]) for number in part.class_numbers(data)]


def _is_users(part: Part) -> bool:
    return isinstance(getattr(part.source, "unplanted", part.source), UserSource)
