"""A space, resolved at one scale with the launch's flags."""

import pickle
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from study.errors import Mistake, unknown
from study.grids import Levels
from study.inputs import Data, Prepared
from study.planning.cells import enumerate_cells, pick_cells, split_assignment
from study.planning.code_hash import CodeHasher
from study.planning.configs import parse_setting, with_values
from study.planning.data import fingerprints, prepare_data
from study.planning.identity import describe
from study.planning.loading import blamed_on, find_space, load_space
from study.planning.request import Request
from study.planning.snapshot import Snapshot
from study.planning.tasks import PlannedTrial
from study.planning.trials import TrialBuilder, checked_data_sets
from study.space import SCALES, Space, is_config
from study.store.manifest import Manifest


@dataclass(frozen=True)
class Plan:
    manifest: Manifest
    trials: dict[str, PlannedTrial]
    """The trials that this launch is concerned with, each stage before its dependants."""
    data: dict[Data, Prepared]
    missing: dict[Data, str]
    snapshot: Snapshot
    pickled_data: bytes
    """Pickled while the space's modules are loaded: the next space replaces them."""


def make_plan(space_given: str, request: Request) -> Plan:
    path = find_space(space_given)
    study = _checked_name(path.stem if request.name is None else request.name)
    space, snapshot = load_space(path)
    scale = _checked_scale(request.scale, space, study)
    seeds = request.seeds or space.seeds_at(scale)
    design = enumerate_cells(space.grid_at(scale), seeds)
    picked = pick_cells(design, request.only)
    settings = dict(split_assignment(text, "--set", "FIELD=VALUE") for text in request.settings)
    if varied := [field for field in settings if field in design.factors]:
        raise Mistake(
            f"{varied[0]!r} is a factor, so --set cannot fix it. Use --only {varied[0]}=..."
        )

    with blamed_on(snapshot):
        resolved = [_resolve(space, levels, scale, settings) for levels, _ in design.cells]
        configs = [config for config, _ in resolved]
        evaluations = [space.evaluations_at(levels, scale) for levels, _ in design.cells]
        sets = dict.fromkeys(
            data for value in (*configs, *evaluations) for data in checked_data_sets(value)
        )
        data, missing = prepare_data(sets, request.data, fetch=not request.dry_run)
        builder = TrialBuilder(CodeHasher(snapshot), data, seeds)
        cells = [
            builder.add_cell(space.train, config, space.selection, named, labels)
            for config, named, (_, labels) in zip(configs, evaluations, design.cells, strict=True)
        ]

    wanted = {
        trial
        for cell, is_picked in zip(cells, picked, strict=True)
        if is_picked
        for trials in (cell.trials, *(stage.trials for stage in cell.stages))
        for trial in trials
    }
    manifest = Manifest(
        study=study,
        space=path.stem,
        scale=scale,
        seeds=seeds,
        factors=design.factors,
        data=fingerprints(data),
        overrides=describe(resolved[0][1], data),
        selection=space.selection,
        cells=cells,
    )
    trials = {key: trial for key, trial in builder.trials.items() if key in wanted}
    return Plan(manifest, trials, data, missing, snapshot, pickle.dumps(data))


def _resolve(
    space: Space, levels: Levels, scale: str, settings: Mapping[str, str]
) -> tuple[Any, dict[str, Any]]:
    """A cell's config, and the values that --set gave it."""
    if is_config(space.config):
        config = with_values(space.config, levels, "factor")
    elif not is_config(config := space.config(levels, scale)):
        raise Mistake(f"The config function must return a dataclass instance, not {config!r}.")
    overrides = {field: parse_setting(config, field, text) for field, text in settings.items()}
    return with_values(config, overrides, "field"), overrides


def _checked_scale(scale: str, space: Space, study: str) -> str:
    if scale not in SCALES:
        raise unknown("scale", scale, SCALES)
    if scale not in space.scales:
        offered = " and ".join(space.scales)
        raise Mistake(f"{study} has no {scale} scale. It offers {offered}: choose with --scale.")
    return scale


def _checked_name(name: str) -> str:
    usable = re.fullmatch(r"[^./\\\s-][^/\\]*", name) and name.isprintable()
    if not usable or len(name.encode()) > 200:
        raise Mistake(
            f"{name!r} cannot name a study, which is a folder: use at most 200 bytes, no slash, "
            "and no dot, dash or space at the start. Give another with --name."
        )
    return name
