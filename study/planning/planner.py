"""From the spaces and flags of a launch to its plans. Every mistake in them shows here."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from study.claims.winners import winners
from study.design.base import Design
from study.design.levels import Layout, lay_out, look_alike
from study.design.ranges import Ranges
from study.design.sequential import SequentialDesign
from study.planning.cells import CellBuilder
from study.planning.claims import labelled_claims, labelled_figures
from study.planning.data import offered_stand_ins, with_stand_ins
from study.planning.identity import describe, unseen_types
from study.planning.loading import Given, Loaded, Tell, load_space, silent
from study.planning.ownership import Ownership
from study.planning.plan import Plan
from study.planning.request import Request
from study.planning.resolving import Resolver
from study.planning.versions.project import project_of, variables_now
from study.spec.claims import LOOKS
from study.spec.errors import Mistake, unknown
from study.spec.figures import question_in
from study.spec.grids import Levels
from study.spec.paths import as_published
from study.spec.space import SCALES
from study.spec.wording import printable
from study.store.layout import open_results, require_study_name
from study.store.listing import last_manifest
from study.store.manifest import IN_MEMORY, Manifest, Sequential
from study.store.owners import Owners


def make_plans(spaces: Sequence[Given], request: Request, tell: Tell = silent) -> list[Plan]:
    if request.name is not None and len(spaces) > 1:
        raise Mistake("--name names one study, so it takes one space.")
    owners = Owners(open_results(request.results))
    variables = variables_now(owners.files)
    plans = [_plan(given, request, owners, variables, tell) for given in spaces]
    names = [plan.manifest.study for plan in plans]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise Mistake(f"Two spaces are called {repeated[0]!r}. Launch one apart, with --name.")
    grids = (plan.loaded.space.grid_at(plan.manifest.scale) for plan in plans)
    offered = {name: None for grid in grids for name in offered_stand_ins(grid)}
    if foreign := [name for name in request.stand_in if name not in offered]:
        raise unknown("stand-in", foreign[0], offered)
    if request.budget is not None and not any(plan.manifest.search for plan in plans):
        raise Mistake(f"--budget is for a search, and {names[0]} has none.")
    if request.until_decided:
        _join(plans)
    return plans


def _plan(
    given: Given, request: Request, owners: Owners, variables: dict[str, str], tell: Tell
) -> Plan:
    loaded = replace(load_space(given, request.set), tell=tell)
    loaded.snapshot.variables = variables
    space, path = loaded.space, loaded.path
    study = _checked_name(path.stem if path and request.name is None else request.name)
    scale = _checked_scale(request.scale or space.usual_scale, space.scales, study)
    last = last_manifest(owners.files, study, scale)
    seeds = request.seeds or max(space.seeds_at(scale), last.seeds if last else 0)
    offered = offered_stand_ins(space.grid_at(scale))
    swaps = dict(swap for name in request.stand_in for swap in offered.get(name, {}).items())
    layout = lay_out(with_stand_ins(space.grid_at(scale), swaps), seeds)
    ranges = space.search and Ranges(space.search, list(layout.factors), scale, request.budget)
    corners = ranges.corners if ranges else [{}]
    resolver = Resolver(loaded, request, scale, _fields(request, loaded, layout))
    try:
        rows, left_out = resolver.rows(layout, corners)
    except Mistake as mistake:
        offer = f"\nThis space takes --set {', '.join(loaded.arguments)}."
        raise Mistake(f"{mistake}{offer if loaded.arguments else ''}") from None
    for pair in layout.twins:
        twins = (resolver.resolve(Levels(levels | corners[0])) for levels in pair)
        one, other = (unseen_types([getattr(twin, "config", twin)]) for twin in twins)
        if one != other:
            raise look_alike(*pair)
    with loaded.running():
        claims = [claim for levels, _ in layout.rows for claim in space.claims_at(levels, scale)]

    first = resolver.point(Levels(rows[0].levels | corners[0]))
    arguments = {name: value for name, value in loaded.arguments.items() if name in request.set}
    head = Manifest(
        study=study,
        space=path.stem if path else IN_MEMORY,
        scale=scale,
        seeds=seeds,
        factors=layout.factors,
        data={},
        overrides=as_published(describe(arguments | first.overrides, resolver.data)),
        selection=first.selection,
        cells=[],
        left_out=left_out,
        stand_ins={
            name: ", ".join(dict.fromkeys(data.collection for data in offered[name]))
            for name in request.stand_in
            if name in offered
        },
        collections={d.name: d.collection for d in swaps.values() if d.collection != d.name},
        claims=labelled_claims(claims, layout, study),
        sequential=_rule(request, last),
        references=dict(space.references),
        launched_as=_unless_absolute(given, path.name) if path else "",
        launched_with_data=_unless_absolute(request.data, "DIR") if request.data else "",
        launched_with_set={
            name: to for name, to in request.set.items() if type(to) is str and "/" not in to
        },
        figures=labelled_figures(space.figures, layout, study),
        effects=list(space.effects),
        paper=space.paper,
        words=dict(space.words),
        question=_question(loaded),
        only_scale=len(space.scales) == 1,
    )
    ownership = Ownership(owners, loaded.snapshot, study, last)
    project = project_of(loaded.snapshot, owners.files)
    builder = CellBuilder(resolver, ownership, project, head.selection)
    design: Design
    if ranges:
        # Imported here, so that a grid does not wait for Optuna.
        from study.design.search import SearchDesign

        design = SearchDesign(builder, rows, ranges, head, owners.files)
    else:
        each = range(seeds)
        cells = loaded.map(
            lambda r: builder.cell(r.levels, r.labels, each), rows, "cells identified"
        )
        design = Design(cells, [cell for cell, row in zip(cells, rows, strict=True) if row.picked])
    if head.sequential:
        grown = winners(last).cells if last and last.sequential else []
        design = SequentialDesign(design, builder, head, grown)
    return Plan(head, last, design, builder, resolver, owners, request)


def _rule(request: Request, last: Manifest | None) -> Sequential | None:
    """The sequential rule. Once results have chosen the seeds it stays, until --seeds ends it."""
    before = last.sequential if last else None
    if not request.until_decided:
        return None if request.seeds else before
    cap = max(look for look in LOOKS if look <= (request.max_seeds or look))
    return Sequential(cap, before.seen if before else winners(last).seeds if last else 0)


def _join(plans: list[Plan]) -> None:
    """Make the designs peers, so that a claim of one study can ask for seeds in another."""
    claims = [claim for plan in plans for claim in plan.manifest.claims]
    read = {score.study for claim in claims for score in claim.scores}
    peers: dict[str, SequentialDesign] = {}
    for plan in plans:
        study, rule = plan.manifest.study, plan.manifest.sequential
        assert rule and isinstance(plan.design, SequentialDesign)
        if not plan.manifest.claims and study not in read:
            raise Mistake(
                f"--until-decided adds seeds until claims are decided, and {study} has no claims. "
                "Give its space some, or leave the flag out."
            )
        if late := next((c for c in plan.manifest.claims if c.first_look > rule.cap), None):
            raise Mistake(
                f"--max-seeds must be {late.first_look} or more, the first look of {late.id}."
            )
        peers[study], plan.design.peers = plan.design, peers


def _question(loaded: Loaded) -> str:
    module = sys.modules.get(loaded.snapshot.space_module) if loaded.path else None
    return question_in(module.__doc__) if module and isinstance(module.__doc__, str) else ""


def _unless_absolute(typed: Any, in_its_place: str) -> str:
    return in_its_place if Path(typed).is_absolute() else printable(str(typed))


def _fields(request: Request, loaded: Loaded, layout: Layout) -> dict[str, Any]:
    """The settings that are meant for the configs."""
    fields = {name: value for name, value in request.set.items() if name not in loaded.arguments}
    for field in fields:
        if field in layout.factors:
            raise Mistake(f"{field!r} is a factor, so --set cannot fix it. Use --only {field}=...")
        if loaded.space.search and field in loaded.space.search.ranges:
            raise Mistake(f"{field!r} is searched for, so --set cannot fix it.")
    return fields


def _checked_scale(scale: str, offered: Sequence[str], study: str) -> str:
    if scale not in SCALES:
        raise unknown("scale", scale, SCALES)
    if scale not in offered:
        listed = " and ".join(offered)
        raise Mistake(f"{study} has no {scale} scale. It offers {listed}: choose with --scale.")
    return scale


def _checked_name(name: str | None) -> str:
    if not isinstance(name, str):
        raise Mistake("A Space has no file to name its study after. Give it name=...")
    require_study_name(name, "Give another with --name.")
    return name
