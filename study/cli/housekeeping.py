"""What the export, merge, rename and delete commands say they have done."""

import shlex
from collections.abc import Iterable
from pathlib import Path

from study.cli import output
from study.cli.status import disk_use
from study.spec.wording import count
from study.store.housekeeping.deleting import Deletion
from study.store.housekeeping.exporting import Export
from study.store.housekeeping.merging import Merger
from study.store.layout import Launched
from study.store.manifest import Manifest
from study.store.records import WEIGHTS
from study.store.states import States
from study.store.studies import title
from study.store.tasks import study_graph


def show_export(export: Export, target: Path, weights: bool) -> None:
    bundle = export.bundle
    output.say(f"Wrote {_titles(export.named)} to {target}: {output.size(target.stat().st_size)}.")
    if export.read:
        output.say(f"It also holds {_titles(export.read)}, which their claims or figures read.")
    for manifest in bundle.manifests:
        states = States(bundle.catalog.of(manifest)).of_trials(study_graph(manifest))
        if left := sum(state.name in ("waiting", "failed") for state in states.values()):
            output.say(f"{title(manifest)} has {count(left, 'trial')} unfinished or failed.")
    kept = [record for record in bundle.records.values() if WEIGHTS in record.checksums]
    freed = {r.key for r in kept} - {r.key for r in kept if WEIGHTS in bundle.suffixes(r)}
    if weights and freed:
        output.say(f"The weights of {count(len(freed), 'trial')} had been freed.")


def show_merger(merger: Merger) -> None:
    if merger.added:
        output.say(f"Added {_titles(merger.added)}.")
    if merger.known:
        output.say(f"Already here: {_titles(merger.known)}.")
    output.say(f"{count(merger.trials, 'trial')} gained results.")
    if merger.gaining:
        output.say(f"Some of them are also in {_titles(merger.gaining)}.")
    if merger.apart:
        output.say(
            f"{count(merger.apart, 'trial')} had other numbers here. Each study keeps its own."
        )


def show_renaming(old: str, new: str, readers: list[Manifest]) -> None:
    output.say(f"Renamed {old} to {new}. Launch it with --name {shlex.quote(new)}.")
    if readers:
        output.say(
            f"The claims and figures of {_titles(readers)} now read {new}. "
            f"Before you launch them again, write study={new!r} in their spaces."
        )


def show_deletion(deletion: Deletion, dry_run: bool) -> None:
    if not deletion.freed:
        output.say("There is nothing to delete.")
        return
    what = _titles(deletion.studies) or "what no study lists"
    verb, frees = ("Would delete", "free") if dry_run else ("Deleted", "freed")
    trials = count(deletion.trials, "trial")
    output.say(f"{verb} {what}, with {trials}, and {frees} {disk_use(deletion.freed)}.")
    for name, shared in deletion.spared.items():
        output.say(f"Kept for {name}: {count(shared, 'shared trial')}.")
    if deletion.readers:
        output.say(
            f"Claims or figures of {_titles(deletion.readers)} read {what}, "
            "and are incomplete without it."
        )


def _titles(studies: Iterable[Manifest | Launched]) -> str:
    return ", ".join(map(title, studies))
