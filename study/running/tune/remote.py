"""What runs in Ray's workers."""

import functools
import os
import pickle
from collections.abc import Callable
from pathlib import Path

from study.running.tune.messages import Finding, Node, Setting
from study.running.worker import Worker
from study.spec import torch_state
from study.spec.errors import Mistake
from study.spec.selection import History
from study.store.files import Files
from study.store.layout import FORMAT_FILE, reason

_files = functools.cache(Files)


@functools.lru_cache(maxsize=1)
def _install(snapshot: bytes) -> None:
    pickle.loads(snapshot).install()


def enter(setting: Setting) -> Files:
    os.environ.update(setting.environment)
    _install(setting.snapshot)
    return _files(setting.results)


def run_job(
    setting: Setting, job: bytes, device: str, goes_on: Callable[[History], bool] | None = None
) -> tuple[bytes, bool]:
    """The pickled outcome, and whether this process is still fit for another job."""
    worker = Worker(enter(setting), device, setting.threads, setting.git, goes_on)
    outcome = worker.run(pickle.loads(job))
    # After a fault, a CUDA context may be broken or hold memory, and only a new process is clean.
    return pickle.dumps(outcome), not (outcome.failures and torch_state.cuda_in_use())


def inspect_node(node: Node, setting: Setting, root: Path, data: bytes, probe: str) -> Finding:
    """Write the probe for the launcher to find, and prepare the data as the launcher did."""
    problems = []
    try:
        files = enter(setting)
        if files.exists(FORMAT_FILE):
            files.write(f"{probe}/{node.id}", b"probe")
    except OSError as error:
        problems.append(f"cannot write to the results folder {setting.results}: {reason(error)}.")
    except Mistake as mistake:
        problems.append(str(mistake))
    for source, expected in pickle.loads(data).items():
        try:
            if source.prepare(root).fingerprint != expected.fingerprint:
                raise Mistake("its copy differs from the launcher's.")
        except (Mistake, OSError) as error:
            problems.append(f"lacks {source.name}. Mount {root} there at the same path. {error}")
    return Finding(node, node.gpus > 0 and torch_state.cuda_works(), problems)
