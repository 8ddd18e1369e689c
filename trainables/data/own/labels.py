"""Each own set numbers its classes by itself, so two of them can mean other things by a label."""

from collections import defaultdict
from collections.abc import Iterable

from study import Mistake, PreparedData
from trainables.data.mix import Part
from trainables.data.own.sources import Own


def check_labels(trained: Iterable[Part], scored: Iterable[Part], data: PreparedData) -> None:
    """Bundled sets may share labels on purpose, as letters and digits do."""
    meanings: dict[int, dict[str, Part]] = defaultdict(dict)

    def check(part: Part, own_only: bool) -> None:
        for label, name in _meanings(part, data):
            known = {n: p for n, p in meanings[label].items() if not own_only or _is_own(p)}
            if _is_own(part) and known and name not in known:
                other, first = next(iter(known.items()))
                raise Mistake(
                    f"The label {label} is {other!r} in {first.source.name} and {name!r} in "
                    f"{part.source.name}. Give a set to test on test_set_for=, or a part with "
                    "other classes label_offset=."
                )

    for part in trained:
        check(part, own_only=True)
        for label, name in _meanings(part, data):
            meanings[label].setdefault(name, part)
    for part in scored:
        check(part, own_only=False)


def _meanings(part: Part, data: PreparedData) -> list[tuple[int, str]]:
    names = part.source.class_names(data)
    return [(part.label_offset + number, names[number]) for number in part.class_numbers(data)]


def _is_own(part: Part) -> bool:
    return isinstance(part.source, Own)
