"""A space, resolved at one scale with the launch's flags."""

import pickle
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from study.errors import Mistake, unknown
from study.grids import Levels
from study.inputs import Data, Prepared
from study.planning.cells import Design, Labels, enumerate_cells, pick_cells, split_assignment
from study.planning.claims import labelled_claims
from study.planning.code_hash import CodeHasher
from study.planning.configs import parse_setting, with_values
from study.planning.data import fingerprints, offered_stand_ins, prepare_data, with_stand_ins
from study.planning.identity import describe
from study.planning.loading import blamed_on, find_space, load_space
from study.planning.request import Request
from study.planning.snapshot import Snapshot
from study.planning.tasks import PlannedTrial
from study.planning.trials import TrialBuilder, checked_data_sets
from study.selection import Selection
from study.space import SCALES, Evaluations, LeftOut, Space, is_config
from study.store.manifest import Cell, LeftOutCell, Manifest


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
    stand_ins_offered: list[str]


@dataclass(frozen=True)
class _Resolved:
    labels: Labels
    picked: bool
    config: Any
    overrides: dict[str, Any]
    selection: Selection
    evaluations: Evaluations
    data: list[Data]


def make_plan(space_given: str, request: Request) -> Plan:
    path = find_space(space_given)
    study = _checked_name(path.stem if request.name is None else request.name)
    space, snapshot = load_space(path)
    scale = _checked_scale(request.scale, space, study)
    seeds = request.seeds or space.seeds_at(scale)
    offered = offered_stand_ins(space.grid_at(scale))
    swaps = dict(offered[name] for name in request.stand_ins if name in offered)
    design = enumerate_cells(with_stand_ins(space.grid_at(scale), swaps), seeds)

    with blamed_on(snapshot):
        resolved, left_out = _resolve_cells(space, design, request)
        claims = [claim for levels, _ in design.cells for claim in space.claims_at(levels, scale)]
        sets = dict.fromkeys(data for cell in resolved for data in cell.data)
        to_run = _with_optional_data([cell for cell in resolved if cell.picked], request)
        needed = {data for cell in to_run for data in cell.data}
        data, missing = prepare_data(sets, request.data, needed=needed)
        builder = TrialBuilder(CodeHasher(snapshot), data, seeds, resolved[0].selection)
        cells: list[Cell] = []
        wanted: set[str] = set()
        for cell in resolved:
            absent = sorted((d for d in cell.data if d in missing), key=lambda d: not d.optional)
            if absent and not (request.dry_run and cell.picked):
                left_out.append(LeftOutCell(cell.labels, f"they need {absent[0].name}"))
                continue
            added = builder.add_cell(
                space.train, cell.config, cell.selection, cell.evaluations, cell.labels
            )
            cells.append(added)
            if cell.picked:
                wanted.update(added.trials, *(stage.trials for stage in added.stages))

    manifest = Manifest(
        study=study,
        space=path.stem,
        scale=scale,
        seeds=seeds,
        factors=design.factors,
        data=fingerprints(data),
        overrides=describe(resolved[0].overrides, data),
        selection=resolved[0].selection,
        cells=cells,
        left_out=left_out,
        stand_ins={other.name: replaced.name for replaced, other in swaps.items()},
        claims=labelled_claims(claims, design, study),
    )
    trials = {key: trial for key, trial in builder.trials.items() if key in wanted}
    return Plan(manifest, trials, data, missing, snapshot, pickle.dumps(data), list(offered))


def _resolve_cells(
    space: Space, design: Design, request: Request
) -> tuple[list[_Resolved], list[LeftOutCell]]:
    scale, picked = request.scale, pick_cells(design, request.only)
    settings = dict(split_assignment(text, "--set", "FIELD=VALUE") for text in request.settings)
    if varied := [field for field in settings if field in design.factors]:
        raise Mistake(
            f"{varied[0]!r} is a factor, so --set cannot fix it. Use --only {varied[0]}=..."
        )
    resolved, left_out = [], []
    for (levels, labels), is_picked in zip(design.cells, picked, strict=True):
        config = _config(space, levels, scale)
        if isinstance(config, LeftOut):
            left_out.append(LeftOutCell(labels, str(config.reason)))
            continue
        config, overrides = _with_settings(config, settings)
        rule, evaluations = space.selection_at(levels, scale), space.evaluations_at(levels, scale)
        data = [*checked_data_sets(config), *checked_data_sets(evaluations)]
        resolved.append(_Resolved(labels, is_picked, config, overrides, rule, evaluations, data))
    if not any(cell.picked for cell in resolved):
        raise Mistake(f"No cell is left to run at {scale} scale: {left_out[0].reason}.")
    return resolved, left_out


def _with_optional_data(cells: list[_Resolved], request: Request) -> list[_Resolved]:
    """The cells that will run, and whose data may therefore be fetched."""
    if request.dry_run:
        return []
    sets = dict.fromkeys(data for cell in cells for data in cell.data if data.optional)
    absent = {data: why for data in sets if (why := data.missing(request.data))}
    if able := [cell for cell in cells if not absent.keys() & cell.data]:
        return able
    raise Mistake("\n".join(f"{data.name}: {why}" for data, why in absent.items()))


def _config(space: Space, levels: Levels, scale: str) -> Any:
    if is_config(space.config):
        return with_values(space.config, levels, "factor")
    if not is_config(config := space.config(levels, scale)):
        raise Mistake(f"The config function must return a dataclass instance, not {config!r}.")
    return config


def _with_settings(config: Any, settings: Mapping[str, str]) -> tuple[Any, dict[str, Any]]:
    """The config after --set, and the values that it gave."""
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
