"""The bundled papers' drawings and words, for any space that asks for them by name."""

from dataclasses import replace

from analysis.papers import geirhos, hosseini, qiu
from analysis.papers.references import PAPER_FILES
from analysis.results import Results
from study.spec.figures import Paper, question_in
from study.store.manifest import Manifest

PAPERS = {paper.key: paper for paper in (hosseini.PAPER, qiu.PAPER, geirhos.PAPER)}
DRAWINGS = {f"{key}/{n}": own for key, paper in PAPERS.items() for n, own in paper.drawings.items()}
BUNDLED_SPACES = {name: space for paper in PAPERS.values() for name, space in paper.spaces.items()}


def with_paper(results: Results) -> Results:
    """Its manifest's `paper` is then a Paper or None, and a bundled one's words are filled in."""
    manifest = results.manifest if results.manifest.figures is not None else _upgraded(results)
    if not isinstance(manifest.paper, str):
        return results
    if (paper := PAPERS.get(manifest.paper)) is None:
        return Results(
            replace(manifest, paper=Paper(manifest.paper)), results.catalog, results.table
        )
    shares = paper.words.get("shares", "(?!)")
    claims = list(map(paper.annotated, manifest.claims))
    words = paper.words.get("words", {}) | manifest.words
    manifest = replace(manifest, paper=paper.heading, words=words, claims=claims)
    return Results(manifest, results.catalog, results.table, shares)


def _upgraded(results: Results) -> Manifest:
    """One from before spaces chose their figures gets those of the bundled space that made it."""
    manifest = results.manifest
    kinds = {factor: set(map(type, levels)) for factor, levels in manifest.factors.items()}
    for key, paper in PAPERS.items():
        space = paper.spaces.get(manifest.space)
        if not space or kinds != {factor: {kind} for factor, kind in space.factors.items()}:
            continue
        records = (state.record for state in results.standings.values() if state.record)
        if all(record.function.startswith("trainables.") for record in records):
            names = space.figures
            named = {name: name for name in names} if isinstance(names, tuple) else names
            source = (PAPER_FILES.parent / f"{manifest.space}.py").read_text("utf-8")
            return replace(
                manifest,
                figures={name: f"{key}/{drawing}" for name, drawing in named.items()},
                effects=[space.metric],
                paper=key,
                question=question_in(source.split('"""')[1]),
            )
    return manifest
