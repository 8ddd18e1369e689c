"""Every trial of a study as its page lists them, and their logs as files beside it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from analysis.folder import Folder
from analysis.results import Results
from analysis.writing.ledger import Ledger, digest
from study.store.housekeeping.privacy import masked
from study.store.keys import TaskKey
from study.store.layout import TRIALS
from study.store.manifest import Cell, StageTrials, has_levels
from study.store.records import LOG

METRICS_IN_COLUMNS = 3
LOGS = "logs"
# A text file that a browser opens from a disk has no other way to state its encoding.
BYTE_ORDER_MARK = "\ufeff"


def trials_of(results: Results, folder: Folder, out: Path, ledger: Ledger) -> dict[str, Any]:
    manifest, logs = results.manifest, _logs_by_trial(results)
    metrics, catalog = results.metrics, results.catalog
    main = [*dict.fromkeys([*manifest.effects, *manifest.claimed, *metrics])]
    rows: list[dict[str, Any]] = []
    configs: dict[str, Any] = {}
    for place, cell, stage, seed in _each_trial(results):
        trial = cell.trial(seed, stage)
        state = results.standings[trial]
        rule = stage.selection if stage else manifest.rule(cell)
        record = state.record and catalog.result(trial, rule)
        if record:
            configs.setdefault(cell.trial(cell.first_seed, stage), record.config)
        diverged = catalog.history(record) if record and record.status == "diverged" else ()
        if stage:
            numbers = catalog.at_selected_epoch(record, {}, rule) if record else {}
        else:
            numbers = {m: v[seed] for m, v in results.numbers(cell).items() if seed in v}
        failure = state.failure
        rows.append(
            {
                "id": trial,
                "cell": place,
                "seed": seed,
                "stage": stage and stage.name,
                "state": results.state_name(trial),
                "epoch": record and catalog.selected_epoch(record, rule),
                "diverged": max(diverged, default=None),
                "seconds": record and round(record.seconds, 1),
                "config": cell.trial(cell.first_seed, stage),
                "numbers": {
                    m: _number(results.with_unit(m)[1] * value) for m, value in numbers.items()
                },
                "failure": failure and masked(f"{failure.summary}\n{failure.traceback}").strip(),
                "log": _write_log(results, logs[trial], out / LOGS / f"{trial}.txt", ledger),
            }
        )
    named = {metric for row in rows for metric in row["numbers"]}
    return {
        "rows": rows,
        "configs": masked(configs, metrics),
        "units": {metric: results.with_unit(metric)[0] for metric in sorted(named)},
        "columns": [metric for metric in main if metric in metrics][:METRICS_IN_COLUMNS],
        "claims": _cells_by_claim(results),
        "replay": folder.commands.with_flag(manifest, "--replay", "THE_TRIAL"),
        "retry": folder.commands.with_flag(manifest, "--retry-failed"),
    }


def _each_trial(results: Results) -> Iterator[tuple[int, Cell, StageTrials | None, int]]:
    """A stage that several cells start from is listed once."""
    stages = set()
    for place, cell in enumerate(results.manifest.cells):
        for stage in reversed(cell.stages):
            new = [seed for seed in cell.seeds if cell.trial(seed, stage) not in stages]
            stages.update(stage.trials)
            yield from ((place, cell, stage, seed) for seed in new)
        yield from ((place, cell, None, seed) for seed in cell.seeds)


def _number(value: float) -> float | str:
    """JSON has no NaN and no infinity."""
    return value if value - value == 0 else str(value)


def _cells_by_claim(results: Results) -> dict[str, list[int]]:
    def reads(cell: Cell, scores: list[Any]) -> bool:
        parts = (part for score in scores if score.study is None for part in score.parts)
        return any(has_levels(cell.levels, part.levels) for part in parts)

    cells = results.manifest.cells
    return {
        claim.id: [place for place, cell in enumerate(cells) if reads(cell, claim.scores)]
        for claim in results.manifest.claims
    }


def _logs_by_trial(results: Results) -> dict[str, list[str]]:
    """Of the attempts that the study counts, and of those that have no record yet."""
    found, catalog = defaultdict(list), results.catalog
    for path in sorted(path for path in catalog.paths if path.endswith(f".{LOG}")):
        key, _, attempt = path.removeprefix(f"{TRIALS}/").removesuffix(f".{LOG}").rpartition("/")
        if (trial := TaskKey(key).trial) in results.standings:
            record = catalog.record(key, attempt)
            if record is None or catalog.counts(record):
                found[trial].append(path)
    return found


def _write_log(results: Results, paths: list[str], target: Path, ledger: Ledger) -> str | None:
    """Those of its attempts and evaluations in one file. Returns its address from the page."""
    parts = []
    for path in paths:
        with suppress(FileNotFoundError):  # An empty log is removed as its trial ends.
            if text := results.catalog.files.read(path).decode(errors="replace"):
                parts.append(f"[{path.removeprefix(f'{TRIALS}/')}]\n{text}")
    if not parts:
        return None
    ledger.write(target, whole := BYTE_ORDER_MARK + masked("\n".join(parts)))
    return f"{LOGS}/{target.name}?{digest(whole)}"
