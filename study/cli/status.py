"""The state of stored studies, as the status command prints it."""

import time
from collections import Counter, defaultdict

from study.cli import output
from study.cli.command import command_line
from study.cli.search import show_winners
from study.planning.versions.watched import changed_since_launch
from study.spec.wording import count, duration, some
from study.store.files import Files
from study.store.heartbeat import is_held, read_heartbeat
from study.store.housekeeping.inventory import Inventory, disk_use, keys_of
from study.store.listing import list_studies, sound_manifests
from study.store.live import LiveFile, last_epoch, list_live, live_history, reports
from study.store.manifest import Manifest
from study.store.states import States
from study.store.tasks import study_graph

TRIALS_SHOWN = 10
NUMBERS_SHOWN = 8
EDITED = "These differ from the last launch's. The next redoes the results that used them."


def show_status(files: Files, manifests: list[Manifest], results: str) -> None:
    live, inventory = list_live(files), Inventory(files)
    catalog = inventory.catalog
    for manifest in manifests:
        heartbeat = read_heartbeat(files, manifest)
        graph = study_graph(manifest)
        known = States(catalog.of(manifest), heartbeat.running if heartbeat else [])
        trials = known.of_trials(graph)
        counts: Counter[str] = Counter(trial.name for trial in trials.values())
        states = ["done", "running", "failed", "waiting"]
        states += [state for state in ("diverged", "stopped") if counts[state]]
        output.item("Study", f"{manifest.study}, at {manifest.scale} scale")
        output.item("Trials", ", ".join(f"{counts[state]:,} {state}" for state in states))
        if changed := changed_since_launch(files, manifest):
            output.item("Changed", some(changed, TRIALS_SHOWN, "\n"), EDITED, style="yellow")

        if manifest.search:
            show_winners(manifest, known)
        running = [
            graph[key][0].label
            + _latest(files, live.get(key, []))
            + (", silent far longer than its peers" if key in heartbeat.silent else "")
            for key, trial in trials.items()
            if heartbeat and trial.name == "running"
        ]
        output.item("Running", some(running, TRIALS_SHOWN, "\n"))
        failed = defaultdict(list)
        for key, trial in trials.items():
            if trial.failure:
                failed[trial.failure.summary].append(graph[key][0].label)
        reasons = [f"{some(labels, 3, '; ')}: {why}" for why, labels in failed.items()]
        output.item("Failed", some(reasons, TRIALS_SHOWN, "\n"), style="red")
        damaged = [path for key, path in catalog.damaged.items() if key.trial in trials]
        output.item("Damaged", some(damaged, TRIALS_SHOWN, "\n"), style="red")

        if heartbeat and heartbeat.seconds_left is not None:
            left = max(1.0, heartbeat.seconds_left - (time.time() - heartbeat.written))
            output.item("Time left", duration(left))
        elif heartbeat:
            output.item("Time left", "not yet known")
        elif is_held(files, manifest):
            output.item("Time left", "a launch has it, and is yet to start its trials")
        elif counts["waiting"]:
            output.item("Time left", "no launch is under way; the launch command resumes it")
        if heartbeat and heartbeat.dashboard:
            output.item("Dashboard", heartbeat.dashboard)

        output.item("Disk", disk_use(inventory.sizes(keys_of([manifest]), [manifest.launched])))
        output.say()
    _show_folder(files, inventory, results)


def _latest(files: Files, listed: list[LiveFile]) -> str:
    if (epoch := last_epoch(listed)) is None:
        return ""
    last = [file for file in reports(listed) if int(file.tag) == epoch]
    numbers = live_history(files, last).get(epoch, {})
    shown = some([f"{name} {value:.4g}" for name, value in numbers.items()], NUMBERS_SHOWN)
    return f", epoch {epoch}: {shown}".removesuffix(": ")


def _show_folder(files: Files, inventory: Inventory, results: str) -> None:
    if inventory.total:
        output.item("In all", f"{output.size(inventory.total)}, counting shared trials once")
    every = sound_manifests(files)
    if len(every) < len(list_studies(files)):
        return  # A damaged manifest may list any trial.
    if stranded := inventory.sizes(*inventory.stranded(every)) | inventory.replaced(every):
        output.item(
            "Stranded",
            f"{disk_use(stranded)} in {count(len(stranded), 'file')} that no study lists",
            f"Free them with: {command_line('study.delete', '--stranded', results=results)}",
        )
