"""Where a study's numbers came from, as its trials' own records tell it."""

from collections import Counter
from collections.abc import Iterable

import polars as pl

from analysis.exhibits import Table
from analysis.results import NOT_RUN, Results
from study.spec.wording import count, duration, some
from study.store.records import Record

LISTED = 6


def provenance(results: Results) -> Table:
    manifest = results.manifest
    trained: dict[str, Record] = {}
    scored: dict[str, Record] = {}
    for cell in manifest.cells:
        for seed in cell.seeds:
            trained |= {record.key: record for record in results.stage_records(cell, seed)}
            for evaluation, record in results.records(cell, seed).items():
                (scored if evaluation else trained)[record.key] = record
    records = [*trained.values(), *scored.values()]
    times = sorted(record.finished[:19].replace("T", " ") for record in records)

    def by_trial(values: Iterable[str]) -> str:
        counted = Counter(values).most_common()
        return some([f"{value} ({count(n, 'trial')})" for value, n in counted], LISTED, "; ")

    rows = {
        "Space": manifest.space,
        "Scale": "" if manifest.only_scale else manifest.scale,
        "Design": manifest.design,
        "Trials": standing(results),
        "Selected epoch": manifest.rules,
        "Set": "; ".join(f"{name}={value}" for name, value in manifest.overrides.items()),
        "Data": "; ".join(f"{name} ({mark})" for name, mark in manifest.data.items()),
        "Commit": by_trial(record.git or "none" for record in trained.values()),
        "Code hash": by_trial(r.code if r.is_old else r.version for r in trained.values()),
        "Edits that kept their results": "; ".join(manifest.kept),
        "Device": by_trial(f"{r.device}, {count(r.threads, 'thread')}" for r in trained.values()),
        "Versions": by_trial(
            ", ".join(map(" ".join, record.versions.items())) for record in trained.values()
        ),
        "Time in trials": duration(sum(record.seconds for record in records)),
        "Finished (UTC)": f"{times[0]} to {times[-1]}" if times else "",
    }
    frame = pl.DataFrame([row for row in rows.items() if row[1]], ["item", "value"], orient="row")
    return Table("provenance", "Provenance", frame, manifest.caveats)


def standing(results: Results) -> str:
    states = Counter(map(results.state_name, results.standings))
    passed = f"{len(results.cells_not_run):,} of {len(results.manifest.cells):,} cells"
    not_run = [f"{states.pop(NOT_RUN):,} {NOT_RUN} ({passed})"] if NOT_RUN in states else []
    return ", ".join([*(f"{number:,} {state}" for state, number in states.most_common()), *not_run])
