"""The state of stored studies, as the status command prints it."""

import time
from collections import Counter, defaultdict

from study.cli import output
from study.cli.search import show_winners
from study.spec.wording import duration, some
from study.store.catalog import Catalog
from study.store.files import Files
from study.store.heartbeat import read_heartbeat
from study.store.layout import LIVE, TRIALS
from study.store.live import last_epoch, list_live
from study.store.manifest import Manifest
from study.store.records import WEIGHTS
from study.store.states import States
from study.store.tasks import graph_of

TRIALS_SHOWN = 10


def show_status(files: Files, manifests: list[Manifest]) -> None:
    live, live_sizes, catalog = list_live(files), files.sizes(LIVE), Catalog(files)
    sizes = files.sizes(TRIALS)
    for manifest in manifests:
        heartbeat = read_heartbeat(files, manifest)
        graph = graph_of(manifest.cells, manifest.selection)
        known = States(catalog, heartbeat.running if heartbeat else [])
        trials = known.of_trials(graph)
        counts: Counter[str] = Counter(trial.name for trial in trials.values())
        states = ["done", "running", "failed", "waiting"]
        states += [state for state in ("diverged", "stopped") if counts[state]]
        output.item("Study", f"{manifest.study}, at {manifest.scale} scale")
        output.item("Trials", ", ".join(f"{counts[state]:,} {state}" for state in states))

        if manifest.search:
            show_winners(manifest, known)
        running = [
            graph[key][0].label
            + (f", epoch {epoch}" if (epoch := last_epoch(live.get(key, ()))) else "")
            + (
                ", silent far longer than its peers"
                if heartbeat and key in heartbeat.silent
                else ""
            )
            for key, trial in trials.items()
            if trial.name == "running"
        ]
        output.item("Running", some(running, TRIALS_SHOWN, "\n"))
        failed = defaultdict(list)
        for key, trial in trials.items():
            if trial.failure:
                failed[trial.failure.summary].append(graph[key][0].label)
        reasons = [f"{some(labels, 3, '; ')}: {why}" for why, labels in failed.items()]
        output.item("Failed", some(reasons, TRIALS_SHOWN, "\n"), style="red")
        damaged = [path for key, path in catalog.damaged.items() if key.split("/")[0] in trials]
        output.item("Damaged", some(damaged, TRIALS_SHOWN, "\n"), style="red")

        if heartbeat and heartbeat.seconds_left is not None:
            left = max(1.0, heartbeat.seconds_left - (time.time() - heartbeat.written))
            output.item("Time left", duration(left))
        elif heartbeat:
            output.item("Time left", "not yet known")
        elif counts["waiting"]:
            output.item("Time left", "no launch is under way; the launch command resumes it")
        if heartbeat and heartbeat.dashboard:
            output.item("Dashboard", heartbeat.dashboard)

        own = {path: size for path, size in sizes.items() if path.split("/")[1] in trials}
        weights = sum(size for path, size in own.items() if path.endswith(f".{WEIGHTS}"))
        unfinished = sum(size for path, size in live_sizes.items() if path.split("/")[1] in trials)
        total = sum(own.values()) + unfinished + sum(files.sizes(manifest.folder).values())
        parts = f"weights {output.size(weights)}, checkpoints {output.size(unfinished)}"
        output.item("Disk", f"{output.size(total)} ({parts})")
        output.say()
