"""Stored studies among each other: which reads which, and changing them outside a launch."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from study.spec.errors import Mistake
from study.store.files import Files
from study.store.heartbeat import read_heartbeat
from study.store.layout import Launched, reason
from study.store.locks import launch_is_running, study_lock
from study.store.manifest import Manifest


def title(own: Manifest | Launched) -> str:
    return f"{own.study} ({own.scale})"


def read_by(manifest: Manifest) -> set[Launched]:
    """The other studies that its claims and figures show."""
    scores = [score for claim in manifest.claims for score in claim.shown_scores]
    scores += [score for own in manifest.declared_figures.values() for _, score in own.series]
    return {Launched(score.study, manifest.scale) for score in scores if score.study}


@contextmanager
def changing(files: Files, studies: Iterable[Manifest | Launched]) -> Iterator[None]:
    """Keeps launches of these studies out, and refuses if one is under way."""
    try:
        with ExitStack() as locks:
            for own in sorted({Launched(own.study, own.scale) for own in studies}):
                # Object storage has no locks, so there only the heartbeat tells.
                if read_heartbeat(files, own):
                    raise launch_is_running(files, *own)
                locks.enter_context(study_lock(files, *own))
            yield
    except OSError as error:
        raise Mistake(
            f"Cannot change {files.location}: {reason(error)}. The same command goes on from here."
        ) from None
