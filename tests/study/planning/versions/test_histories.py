"""After any history of edits, undos, launches and kills, a table is that of a fresh launch."""

import random

import pytest

import analysis
from tests.study.store.housekeeping.studies import killed_at

NET = """
def offset():
    return {offset}{spelling}

def doubled(config, trial):
    return {factor} * trial.start_weights()
"""
BASE = """
import net

@dataclass(frozen=True)
class Config:
    gain: int = 1
    start: Stage | None = None

def warm_up(config, trial):
    trial.report(1, {{"total": {warmth}}}, weights={warmth})

def train(config, trial):
    called(config.gain)
    label = int((HERE / "labels.txt").read_text()) if config.gain == 2 else 0
    total = (trial.start_weights() or 0) + config.gain + trial.seed + label + net.offset()
    trial.report(1, {{"total": total}}, weights=total)

warm, evaluations = Stage("warm", warm_up, Config()), {{"doubled": net.doubled}}
space = Space(train, Config(), grid(start=[None, warm], gain={gains}), evaluations=evaluations)
"""
OTHER = "from one import *\nspace = Space(train, Config(start=warm), grid(gain=[2, 3]), seeds=2)"
CHOICES = {
    "offset": [0, 10, 20],
    "factor": [2, 3],
    "warmth": [100, 200],
    "labels": [1000, 2000],
    "gains": [[1, 2], [2, 3]],
}


def save(lab, state):
    lab.write("net.py", NET.format(**state), header="")
    lab.write("labels.txt", str(state["labels"]), header="")
    lab.write("one.py", BASE.format(**state))


@pytest.mark.parametrize("seed", range(2))
def test_any_history_gives_the_table_of_a_fresh_launch(lab, seed):
    draw = random.Random(seed)
    states = [{name: levels[0] for name, levels in CHOICES.items()} | {"spelling": ""}]
    launched, finished = {}, set()
    lab.write("two.py", OTHER)
    for step in range(45):
        state, action = (
            states[-1],
            draw.choice(["edit", "respell", "undo", "kill", *["launch"] * 3]),
        )
        if action == "edit":
            name = draw.choice(list(CHOICES))
            states.append(state | {name: draw.choice(CHOICES[name])})
        elif action == "respell":
            states.append(state | {"spelling": f" + 0 * {step}"})
        elif action == "undo":
            states = states[:-1] or states
        if action not in ("kill", "launch"):
            continue
        save(lab, state)
        study, other = draw.sample(["one", "two"], 2)
        theirs = analysis.load(other, lab.results) if launched.get(other) else None
        last = launched.get(study)
        keeps = bool(last) and last | {"spelling": ""} == state | {"spelling": ""}
        with killed_at(draw.randrange(40) if action == "kill" else 10**9) as struck:
            lab.run(f"{study}.py", keep_results=keeps)
        trained, launched[study] = lab.calls(), None if struck else state
        if theirs is not None:
            assert analysis.load(other, lab.results).equals(theirs)
        if not struck:
            assert not (trained and (keeps or (study, str(state)) in finished))
            finished.add((study, str(state)))
            lab.run(f"{study}.py", results=str(lab.folder / f"fresh{step}"))
            assert lab.table(study).equals(analysis.load(study, lab.folder / f"fresh{step}"))
            lab.calls()
