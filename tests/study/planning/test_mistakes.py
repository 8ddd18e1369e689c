import re

import pytest

from study import Mistake
from tests.workspace import HEADER, WIDTHS

FIRST_LINE = HEADER.count("\n") + 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("space =", "other =", "defines no `space`"),
        ("space = Space(", "space = dict; (Space, ", "SyntaxError"),
        ("\n@dataclass", "1 / 0\n@dataclass", f"a.py, line {FIRST_LINE}: ZeroDivisionError"),
        ("\n@dataclass", "def (\n@dataclass", f"a.py, line {FIRST_LINE}: SyntaxError"),
        ("\n@dataclass", "sys.exit(0)\n@dataclass", f"line {FIRST_LINE}: SystemExit"),
        ("grid(width", "grid(widht", "Unknown factor 'widht'. Did you mean 'width'?"),
        ("Config(), grid", "Config(rat=1), grid", "field 'rat'. Did you mean 'rate'?"),
        ("[8, 16]", "[8, '16']", "'width' takes int, not str '16'"),
        ("[8, 16]", "[8.5]", "'width' takes int, not float 8.5"),
        ("[8, 16]", "[True]", "'width' takes int, not bool True"),
        ("[8, 16]", "[]", "The grid is empty"),
        ("[8, 16])", "[8]).filter(lambda c: c['wdth'])", "Did you mean 'width'?"),
        ("Config(), grid", "Config, grid", "must be a dataclass instance"),
        ("Config(), grid", "lambda levels, scale: levels['depth'], grid", "Unknown factor 'depth'"),
        ("Space(train", "Space(lambda config, trial: None", "top level of a file"),
        ("seeds=2", "seeds=0", "whole number, 1 or more"),
        ("seeds=2", "seeds=600_000", "1,200,000 trials"),
        ("rate: float = 0.1", "rate: object = object()", "no lasting identity"),
    ],
)
def test_a_mistake_in_the_space_is_named(lab, old, new, message):
    lab.write("a.py", WIDTHS.replace(old, new))
    with pytest.raises(Mistake, match=re.escape(message)):
        lab.plan("a.py")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"only": {"widht": 8}}, "Did you mean 'width'?"),
        ({"only": {"width": 160}}, "Unknown level of width '160'. Did you mean '16'?"),
        ({"set": {"rte": 1}}, "Unknown field 'rte'. Did you mean 'rate'?"),
        ({"set": {"rate": "fast"}}, "'rate' takes float, not str 'fast'"),
        ({"set": {"width": 4}}, "'width' is a factor"),
        ({"scale": "labtop"}, "Did you mean 'laptop'?"),
        ({"scale": "paper"}, "It offers demo"),
    ],
)
def test_a_mistake_in_the_flags_is_named(lab, flags, message):
    lab.write("a.py", WIDTHS)
    with pytest.raises(Mistake, match=re.escape(message)):
        lab.plan("a.py", **flags)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("schedule=cosin", "Did you mean 'cosine'?"),
        ("dropout=0.5", "Did you mean 'model.dropout'?"),
        ("model.dropout=2", "dropout must be from 0 to under 1"),
        ("epochs=0", "epochs must be 1 or more"),
    ],
)
def test_a_mistake_in_a_training_config_is_named(lab, setting, message):
    with pytest.raises(Mistake, match=re.escape(message)):
        lab.plan("negatives_count", set=dict([setting.split("=")]))


def test_annotations_that_only_a_type_checker_can_resolve_are_no_mistake(lab):
    lab.write(
        "a.py", WIDTHS.replace("rate: float = 0.1", "rate: float = 0.1\n    x: 'Absent' = None")
    )
    assert lab.plan("a.py", set={"rate": 0.5}).manifest.overrides == {"rate": 0.5}


def test_set_reads_each_value_in_its_fields_type(lab):
    fields = [
        "tag: str = ''",
        "on: bool = True",
        "sizes: tuple[int, ...] = ()",
        "cap: int | None = 1",
    ]
    lab.write("a.py", WIDTHS.replace("rate: float = 0.1", "\n    ".join(fields)))
    plan = lab.plan("a.py", set={"tag": "007", "on": "false", "sizes": "[1,2]", "cap": "None"})
    assert plan.manifest.overrides == {"tag": "007", "on": False, "sizes": [1, 2], "cap": None}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["negatives_cont"], "Did you mean 'negatives_count'?"),
        (["~no-user.py", "--results", "~no-user", "--data", "~no-user"], "~no-user.py"),
        (["a.py", "--results", "a.py/results"], "Cannot write to the results folder"),
        (["a.py", "--results", "a.py", "--dry-run"], "is a file"),
        (["a.py", "--name", "../escape"], "cannot name a study"),
        (["a.py", "--only", "width"], "--only takes FACTOR=A,B"),
        (["a.py", "--seeds", "0"], "--seeds must be 1 or more"),
        (["a.py", "--address", "127.0.0.1"], "HOST:PORT"),
    ],
)
def test_the_command_ends_with_status_2_and_one_message(lab, arguments, message):
    lab.write("a.py", WIDTHS)
    printed = lab.launch(*arguments, status=2)
    assert message in printed
    assert printed.count("Error") == 1
    assert "Traceback" not in printed
    assert lab.calls() == []
    assert not list(lab.results.rglob("manifest.json"))


def test_a_rule_that_names_an_evaluation_is_refused_unless_training_reports_it_too(lab):
    probe = "def probe(config, trial):\n    return 1\n\nspace ="
    rest = "selection=Selection(maximize='held_out'), evaluations={'held_out': probe}"
    lab.write("a.py", WIDTHS.replace("space =", probe).replace("seeds=2", rest))
    with pytest.raises(Mistake, match="reads 'held_out', an evaluation"):
        lab.plan("a.py")
    lab.edit("a.py", '"score"', '"held_out"')
    assert len(lab.plan("a.py").jobs()) == 2


def test_a_stage_cannot_select_on_test_images_under_another_name(lab):
    lab.write(
        "a.py",
        """
        from trainables import *
        digits = Part(MlxtendDigits(), 100)
        first = Training((digits,), Softmax(), follow={"peek": Accuracy(View(digits))})
        stage = Stage("first", train, first, Selection(maximize="peek"))
        second = Stage("second", train, Training((digits,), Softmax(), start=stage))
        space = Space(train, Training((digits,), Softmax(), start=second), grid())
        """,
    )
    with pytest.raises(Mistake, match="stage 'first' reads 'peek', a test metric"):
        lab.plan("a.py")


def test_numbers_are_read_as_people_type_them(lab):
    cells = "grid(rate=[0.1 * n for n in (1, 2, 3, 4)]), "
    cells += "claims=[Claim('C', '', [Score('score', {'rate': 0.3}) > 0])]"
    lab.write("a.py", WIDTHS.replace("grid(width=[8, 16]), seeds=2", cells))
    lab.run("a.py", only={"rate": "0.3"}, set={"width": "1e3"})
    assert lab.selected("a", "score", "rate") == [(0.1 * 3, 0, 3000)]
    for flags in ({"only": {"rate": "0.3001"}}, {"set": {"width": "1.5"}}):
        with pytest.raises(Mistake):
            lab.plan("a.py", **flags)
