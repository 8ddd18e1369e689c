"""Stored studies among each other: which reads which, and changing them outside a launch."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from study.spec.errors import Mistake
from study.store.files import Files
from study.store.layout import Launched, reason
from study.store.locks import launch_is_running, study_lock, unseen_holder
from study.store.manifest import Manifest


def title(study: Manifest | Launched) -> str:
    return f"{study.study} ({study.scale})"


def read_by(manifest: Manifest) -> set[Launched]:
    """The other studies that its claims and figures show."""
    scores = [score for claim in manifest.claims for score in claim.shown_scores]
    scores += [score for figure in manifest.declared_figures.values() for _, score in figure.series]
    return {Launched(score.study, manifest.scale) for score in scores if score.study}


@contextmanager
def changing(files: Files, studies: Iterable[Manifest | Launched]) -> Iterator[None]:
    """Keeps launches of these studies out, and refuses if one is under way."""
    try:
        with ExitStack() as locks:
            for study in sorted({Launched(study.study, study.scale) for study in studies}):
                if unseen_holder(files, study):
                    raise launch_is_running(files, *study)
                locks.enter_context(study_lock(files, *study))
            yield
    except OSError as error:
        raise Mistake(
            f"Cannot change {files.location}: {reason(error)}. The same command goes on from here."
        ) from None
