import pickle
import re
from pathlib import Path

import pytest

import analysis
from analysis.folder import Folder
from analysis.papers import bundled_papers
from analysis.sections import make_section
from analysis.writing.files import write_exhibits
from trainables.data.parts import VALIDATION_EVERY

DOCS = Path(__file__).parents[2] / "docs"
SPACES = bundled_papers()["hosseini"].spaces
PAGE = (DOCS / "hosseini.md").read_text()


def configs(plan):
    return {key: pickle.loads(plan.calls[key].payload)[1] for key in plan.graph}


def images_trained(config):
    """A part of some classes counts their share of the ten."""
    counts = (
        part.count or (part.among * len(part.classes) // 10 if part.among else part.source.count)
        for part in config.data
    )
    return config.epochs * sum(counts) * (1 - 1 / VALIDATION_EVERY)


@pytest.mark.usefixtures("code_unfollowed")
def test_the_paper_scale_plans_without_data_at_the_sizes_in_the_docs(lab):
    every = {}
    for name, space in SPACES.items():
        plan = lab.plan(name, scale="paper", dry_run=True)
        planned = configs(plan)
        every |= planned
        assert {config.epochs for config in planned.values()} == {
            100 if name == "init_source" else 500
        }
        assert (plan.manifest.seeds, plan.manifest.left_out) == (5, [])
        assert {claim.id.partition("-")[0] for claim in plan.manifest.claims} == set(
            space["claims"]
        )
        millions = sum(map(images_trained, planned.values())) / 1e6
        assert re.search(rf"\| `{name}` .*\| {len(planned):,} \| {millions:,.0f} \|", PAGE), name
    millions = sum(map(images_trained, every.values())) / 1e6
    assert re.search(rf"\| All.*\| {len(every):,} \| {millions:,.0f} \|", PAGE)
    assert not (lab.folder / "data").exists()


@pytest.mark.usefixtures("code_unfollowed")
def test_the_demo_needs_no_download_and_spaces_share_their_common_cells(lab):
    plans = {name: lab.plan(name) for name in SPACES}
    left_out = {name for name, plan in plans.items() if plan.manifest.left_out}
    assert left_out == {"negative_labels", "batch_norm"}
    assert not (lab.folder / "data").exists()

    def having(trial):
        return {name for name, plan in plans.items() if trial in plan.graph}

    alone, *_, most_pairs = (cell.trials[0] for cell in plans["negatives_count"].manifest.cells)
    with_pairs = {"negatives_count", "dataset_mix", "recipe_sensitivity"}
    assert having(most_pairs) == with_pairs
    assert having(alone) == with_pairs | {"negative_labels", "batch_norm"}
    with_decay = plans["regularizers"].manifest.cells[1].trials[0]
    assert having(with_decay) == {"regularizers", "batch_norm"}
    stages = [task.after.name for task, *_ in plans["init_source"].graph.values() if task.after]
    assert sorted(stages) == ["pairs"] * 4 + ["shifted pairs"] * 4


def test_case_2_never_trains_on_the_negatives_that_it_is_scored_on(lab):
    plan = lab.plan("batch_norm", only={"case": 2, "model": "sVGG", "recipe": "standard"}, seeds=1)
    ((_, scoring, *_),) = plan.graph.values()
    probe, config, data = pickle.loads(plan.calls[scoring.key].payload)
    regular, negative = (set(part.draw("train", 0, data)) for part in config.data)
    scored = set(probe.view.part.draw(probe.view.side, 0, data))
    assert scored == regular - negative
    assert probe.view.part.operations == config.data[1].operations != ()


def test_from_one_trial_of_batch_norm_to_figures_3_and_4(lab):
    only = {"case": 2, "model": "sVGG", "recipe": "standard"}
    lab.run("batch_norm", only=only, seeds=1, set={"epochs": 1})
    (results,) = Folder(lab.results).studies([], None)
    write_exhibits(make_section(results).findings, lab.folder)
    assert (lab.folder / "figure3.svg").read_text().count("<image") == 10 + 9 + 1
    assert (lab.folder / "figure4.svg").read_text().count("<image") == 2 * (1 + 5)
    assert "6 of 18 cells are left out" in (lab.folder / "table2.md").read_text()

    verdicts = analysis.verdicts(results=lab.results)
    assert verdicts["id"].str.extract(r"H(\d+)").cast(int).unique().to_list() == [*range(1, 18)]
    assert set(verdicts["verdict"]) == {"not run"}
    notes = dict(verdicts.select("id", "note").rows())
    assert "CIFAR-10 does not come with the install" in notes["H5-cifar10"]
    assert "python -m study.launch init_source" in notes["H15"]
