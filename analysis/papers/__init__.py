"""The papers' own figures and tables, for the studies of the bundled spaces."""

from analysis.papers import geirhos, hosseini, qiu
from analysis.papers.space import BundledSpace
from study.store.manifest import Manifest

PAPERS = [hosseini.SPACES, qiu.SPACES, geirhos.SPACES]
BUNDLED_SPACES = {name: space for paper in PAPERS for name, space in paper.items()}


def bundled_space(manifest: Manifest) -> BundledSpace | None:
    """None for a user's space, even if it has a bundled one's name but other factors."""
    space = BUNDLED_SPACES.get(manifest.space)
    kinds = {factor: set(map(type, levels)) for factor, levels in manifest.factors.items()}
    return space if space and kinds == {f: {kind} for f, kind in space.factors.items()} else None
