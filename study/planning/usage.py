"""What each cell trains on and is scored on, and the check that no test data selects."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from study.design.levels import Labels
from study.planning.resolving import Resolved
from study.spec.contents import values_in
from study.spec.errors import Mistake
from study.spec.plannable import Overlap, Plannable, PreparedData, Scored
from study.spec.space import score_names
from study.spec.wording import some


class Usage:
    def __init__(self) -> None:
        self.trained: dict[str, list[Labels]] = defaultdict(list)
        """The cells, by what they train on."""
        self.scored: dict[tuple[str, str], list[tuple[Labels, Scored]]] = defaultdict(list)
        """The cells with their counts, by metric and by what is counted."""
        self._seen: dict[str, set[int]] = defaultdict(set)

    def note(
        self, point: Resolved, cell: Labels, names: Collection[str], data: PreparedData
    ) -> None:
        """`names` are those of the cell's evaluations."""
        for reader, metric, config, evaluations in point.selectors:
            if untrained := _overlap(config, metric, evaluations, data).untrained:
                raise Mistake(
                    f"{reader} reads {metric!r}, which is measured on {untrained}. The cell does "
                    "not train on that, so it is test data. Select on validation pictures of what "
                    "it trains on."
                )
        configs = [point.config, *(stage.config for stage in point.stages)]
        texts = (config.trained_on(data) for config in configs if isinstance(config, Plannable))
        if text := "; and before, on ".join(filter(None, texts)):
            self.trained[text].append(cell)
        makers = [("", config, config) for config in configs]
        for name, maker, config in makers + [(n, point.evaluations[n], configs[0]) for n in names]:
            parts = maker.scored_on(data) if isinstance(maker, Plannable) else {}
            for metric, scored in (score_names(name, parts) if name else parts).items():
                self.scored[metric, scored.what].append((cell, scored))
                held = [maker] if name else []
                self._seen[metric].add(_overlap(config, metric, held, data).trained)

    @property
    def warnings(self) -> dict[str, str]:
        """By metric, for every output that shows it."""
        found = defaultdict(list)
        for (metric, what), cells in self.scored.items():
            if len(counts := {scored.count for _, scored in cells}) > 1:
                found[metric].append(
                    f"{metric} is measured on {min(counts):,} {what} in some cells and on "
                    f"{max(counts):,} in others, so they are not compared on the same test."
                )
        for metric, counts in self._seen.items():
            if numbers := some([f"{count:,}" for count in sorted(counts - {0})], 4, " or "):
                text = f"{metric} is measured on {numbers} pictures that were trained on"
                found[metric].append(f"{text}, in some cells." if 0 in counts else f"{text}.")
        return {metric: " ".join(sentences) for metric, sentences in found.items()}


def _overlap(config: Any, metric: str, evaluations: list[Any], data: PreparedData) -> Overlap:
    if not isinstance(config, Plannable):
        return Overlap()
    return config.overlap(metric, list(values_in(evaluations)), data)
