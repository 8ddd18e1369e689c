"""A version covers what a trial could reach, and a worker gets all of that."""

import re

import pytest

from study import Mistake
from tests.workspace import WIDTHS

TRAIN = """
@dataclass(frozen=True)
class Config:
    model: str = "small"

def train(config, trial):
    trial.report(1, {"score": CALL})

space = Space(train, Config(), grid())
"""
REGISTRY = "MODELS = {}\ndef register(f):\n    MODELS[f.__name__] = f\n    return f\n"
SMALL = "def small():\n    return 111\n"
WAYS = {
    "decorator": ({}, f"{REGISTRY}@register\n{SMALL}", "MODELS[config.model]()"),
    "assignment": ({}, f"{REGISTRY}{SMALL}_ = register(small)", "MODELS[config.model]()"),
    "helper's registry": (
        {"zoo.py": REGISTRY},
        f"import zoo\n@zoo.register\n{SMALL}",
        "zoo.MODELS[config.model]()",
    ),
    "import for its effect": (
        {"zoo.py": REGISTRY, "mine.py": f"from zoo import register\n@register\n{SMALL}"},
        "import mine\nfrom zoo import MODELS",
        "MODELS[config.model]()",
    ),
    "subclass": (
        {},
        "class Base: ...\nclass Small(Base):\n    value = 111",
        "Base.__subclasses__()[0].value",
    ),
    "globals": ({}, SMALL, "globals()[config.model]()"),
    "importlib": (
        {"small.py": "VALUE = 111"},
        "import importlib",
        "importlib.import_module(config.model).VALUE",
    ),
    "importlib in a package": (
        {"nets/small.py": "VALUE = 111"},
        "from importlib import import_module",
        "import_module('nets.' + config.model).VALUE",
    ),
    "sys.path": (
        {"far/away.py": "from further import VALUE", "far/further.py": "VALUE = 111"},
        "sys.path.insert(0, str(HERE / 'far'))\nimport away",
        "away.VALUE",
    ),
    "package's __init__": (
        {"pack/__init__.py": "from pack import inner\ninner.VALUE = 111", "pack/inner.py": ""},
        "import pack.inner",
        "pack.inner.VALUE",
    ),
    "by path": (
        {"far/net.py": "def get():\n    return 111"},
        "import runpy",
        "runpy.run_path(str(HERE / 'far/net.py'))['get']()",
    ),
    "exec at the top": (
        {"far/net.py": "VALUE = 111"},
        "exec((HERE / 'far/net.py').read_text())",
        "VALUE",
    ),
    "getattr": ({"zoo.py": SMALL}, "import zoo", "getattr(zoo, config.model)()"),
    "star": ({"zoo.py": "from inner import *", "inner.py": SMALL}, "from zoo import *", "small()"),
    "relative": (
        {"pack/__init__.py": "from .inner import small", "pack/inner.py": SMALL},
        "import pack",
        "pack.small()",
    ),
    "set by a call": (
        {"zoo.py": "VALUE = 0\ndef configure(to):\n    global VALUE\n    VALUE = to"},
        "import zoo\nunused = zoo.configure(111)",
        "zoo.VALUE",
    ),
    "changed by a call": ({}, "import heapq\nHEAP = []\nheapq.heappush(HEAP, 111)", "HEAP[0]"),
    "changed as an argument": (
        {},
        "BIG = {}\ndef fill(d):\n    d['x'] = 111\nfill(BIG)",
        "BIG['x']",
    ),
    "changed through a part": (
        {},
        "ALL = {'a': {}}\npart = ALL.get('a')\npart['x'] = 111",
        "ALL['a']['x']",
    ),
    "changed by a method": (
        {},
        "ALL = {}\nclass L:\n    def load(self): ALL['x'] = 111\nL().load()",
        "ALL['x']",
    ),
    "an entry": ({}, f"{SMALL}MODELS = {{'small': small}}", "MODELS[config.model]()"),
    "all entries": ({}, "SIZES = {'a': 0, 'b': 111}", "max(SIZES.values())"),
    "alias": ({}, "SETTINGS = {}\nsame = SETTINGS\nsame['x'] = 111", "SETTINGS['x']"),
    "patched helper": (
        {"zoo.py": "VALUE = 0\ndef get():\n    return VALUE"},
        "import zoo as patched\nfrom zoo import get\npatched.VALUE = 111",
        "get()",
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_an_edit_is_seen_however_the_code_is_reached(lab, way, monkeypatch):
    monkeypatch.syspath_prepend(lab.folder / "unused")  # Undoes what the space does to sys.path.
    beside, head, call = WAYS[way]
    for name, source in beside.items():
        lab.write(name, source, header="")
    lab.write("a.py", head + TRAIN.replace("CALL", call))
    lab.run("a.py")
    assert "0 to run" in lab.run("a.py")
    (holder,) = [name for name in [*beside, "a.py"] if "111" in (lab.folder / name).read_text()]
    lab.edit(holder, "111", "2222")
    assert re.search(f"Changed .*{holder.rpartition('/')[2]}", lab.run("a.py"))
    assert lab.selected("a", "score") == [(0, 2222)]


def test_a_space_that_imports_anothers_trainable_shares_its_version(lab):
    lab.write("a.py", WIDTHS + "if __name__ == '__main__':\n    run(space, name='a')")
    lab.write(
        "b.py", "from a import Config, train\nprint('b')\nspace = Space(train, Config(), grid())"
    )
    lab.write("c.py", "import a\nspace = Space(a.train, a.Config(), grid(rate=[0.1, 1]))")
    lab.run("a.py")
    lab.edit("a.py", "[8, 16]", "[8, 16, 32]")
    assert "Redoing" not in "".join(map(lab.run, ["b.py", "c.py", "a.py"]))
    lab.edit("a.py", "+ trial.seed", "+ 1")
    assert "Changed    a.py (train)" in lab.run("b.py")


GLOBAL = """
RATE, SETTINGS = 0.1, {"rate": 0.1}

@dataclass(frozen=True)
class Config:
    width: int = 1

def train(config, trial):
    trial.report(1, {"rate": READ})

def space(rate: float = 0.1):
    global RATE
    WRITE
    return Space(train, Config(), grid())
"""


@pytest.mark.parametrize(
    ("write", "read"),
    [
        ("RATE = rate", "RATE"),
        ("SETTINGS['rate'] = rate", "SETTINGS['rate']"),
        ("os.environ['THE_RATE'] = str(rate)", "float(os.environ['THE_RATE'])"),
    ],
)
def test_what_a_spaces_argument_sets_makes_a_trial_of_its_own(lab, write, read, monkeypatch):
    monkeypatch.setenv("THE_RATE", "0.1")
    lab.write("a.py", GLOBAL.replace("WRITE", write).replace("READ", read))
    for rate in (0.1, 0.5, 0.5, 0.7, 0.1):
        lab.run("a.py", set={"rate": rate})
        assert lab.selected("a", "rate") == [(0, rate)]
    assert len(list(lab.results.glob("trials/*"))) == 3


@pytest.mark.parametrize(
    ("write", "read"), [("RATE = 111", "RATE"), ("SETTINGS['rate'] = 111", "SETTINGS['rate']")]
)
def test_what_a_spaces_function_sets_is_part_of_the_version(lab, write, read):
    lab.write("a.py", GLOBAL.replace("WRITE", write).replace("READ", read))
    lab.run("a.py")
    lab.edit("a.py", "111", "222")
    assert "as space() sets it" in lab.run("a.py")
    assert lab.selected("a", "rate") == [(0, 222)]


@pytest.mark.parametrize(
    ("head", "addition"),
    [
        (f"{SMALL}MODELS = {{'small': small, NEW}}", "'large': lambda: 5"),
        (f"{REGISTRY}@register\n{SMALL}NEW", "@register\ndef large(): ...\n"),
    ],
)
@pytest.mark.parametrize(
    ("call", "redoes"), [("MODELS[config.model]()", False), ("len(MODELS)", True)]
)
def test_a_new_entry_redoes_only_code_that_could_notice_it(lab, head, addition, call, redoes):
    for new in ("", addition):
        lab.write("a.py", head.replace("NEW", new) + TRAIN.replace("CALL", call))
        printed = lab.run("a.py")
    assert ("Redoing" in printed) == redoes


def test_a_config_function_that_sets_what_the_trainable_reads_is_refused(lab):
    source = GLOBAL.replace("READ", "RATE").partition("def space")[0]
    source += "def config(levels, scale):\n    global RATE\n"
    source += "    RATE = levels['rate']\n    return Config()\n"
    lab.write("a.py", source + "space = Space(train, config, grid(rate=[0.5, 0.1]))")
    with pytest.raises(Mistake, match="The config function sets RATE"):
        lab.run("a.py")
