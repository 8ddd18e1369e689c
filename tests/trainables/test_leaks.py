"""No test data selects, and the plan says what each cell trains on and is scored on."""

import pytest

import analysis
from study import Mistake
from tests.trainables.data.test_own_data import save

START = """
from trainables import *
every = OwnImages("domains", side=4, layout="{domain}/{label}/*")
def of(*domains, **how):
    return Part(every, where={"domain": domains}, **how)
def training(*parts, **how):
    return Training(parts, Softmax(), epochs=1, **how)
"""


@pytest.fixture
def write(lab, code_unfollowed):
    """Each domain has 10 pictures of each of 2 classes, of which 16 are not test pictures."""
    for place, domain in enumerate("abc"):
        for number in range(20):
            path = lab.folder / "data" / "domains" / domain / str(number % 2) / f"{number}.png"
            save(path, 80 * place, number)
    return lambda text: lab.write("s.py", START + text)


def selecting(way, trained, view):
    probes = f'{{"acc": Accuracy({view})}}'
    follows, rule = f"training({trained}, follow={probes})", 'Selection(maximize="acc")'
    search = 'Search({"learning_rate": Range(0.01, 0.1)}, maximize="acc", budget=2)'
    return "space = Space(train, {})".format(
        {
            "epoch": f"{follows}, grid(), selection={rule}",
            "search": f"training({trained}), grid(), evaluations={probes}, search={search}",
            "stage": f'training(of("a"), start=Stage("s", train, {follows}, {rule})), grid()',
        }[way]
    )


@pytest.mark.parametrize(
    ("way", "trained", "view", "named"),
    [
        *(
            (way, 'of("a", "b")', 'View(of("c"), "all")', "domains where domain is c")
            for way in ("epoch", "search", "stage")
        ),
        ("search", 'of("a", "b")', 'View(Part(every), "validation")', "domains where domain is c"),
        (
            "stage",
            'of("a"), of("c", share=0)',
            'View(of("c"), "train")',
            "domains where domain is c",
        ),
        ("epoch", 'of("a")', 'View(Part(OwnImages("domains/c", side=4)), "all")', "c"),
        (
            "epoch",
            "Part(Planted(every, Tint(), 1))",
            'View(Part(Planted(every, Tint(), 0.5)), "validation")',
            r"domains with Tint.* at 0\.5",
        ),
        (
            "epoch",
            'of("a"), of("b", classes=["0"])',
            'View(of("b"), "all")',
            "domains where label is 1 and domain is b",
        ),
    ],
)
def test_what_a_cell_does_not_train_on_cannot_select(lab, write, way, trained, view, named):
    write(selecting(way, trained, view))
    with pytest.raises(Mistake, match=f"'acc', which is measured on {named}. .* test data"):
        lab.plan("s.py")


@pytest.mark.parametrize(
    ("trained", "view"),
    [
        ('of("a"), of("b")', 'View(of("a", "b"), "validation").negated()'),
        ("Part(Planted(every, Tint(), 1))", 'View(Part(Planted(every, Tint(), 1)), "validation")'),
        ("Part(every, 20)", 'View(of("b", classes=["1"]), "train")'),
        ("Part(every)", 'View(Part(replace(every, layout="*/{label}/*")), "validation")'),
        ('of("a"), start=Stage("s", train, training(of("c")))', 'View(of("c"), "validation")'),
    ],
)
def test_other_pictures_of_what_it_trains_on_can(lab, write, trained, view):
    write(selecting("epoch", trained, view))
    assert lab.plan("s.py").manifest.caveats == []


@pytest.mark.parametrize(
    "view",
    [
        'View(of("c"), "all")',
        'View(Part(Planted(every, Tint(), 0.5), where={"domain": "c"}), "all")',
        'View(Part(OwnImages("domains/c", side=4, test_set_for=every)))',
    ],
)
def test_scored_pictures_that_were_trained_on_are_counted_everywhere(lab, write, view):
    write(f"""
claim = Claim("C", "", [Score("target/mean") > 0])
evaluations = {{"target": MeanAccuracy({{"c": {view}}})}}
space = Space(train, training(of("b"), of("c")), grid(), evaluations=evaluations, claims=[claim])
""")
    printed, plan = lab.run("s.py"), lab.plan("s.py")
    (text,) = plan.usage.trained
    count = int(text.split(" + ")[1].split()[0])
    assert 8 < count <= 16
    warning = f"target is measured on {count} pictures that were trained on."
    assert printed.count(warning) >= 2  # In the plan, and under the table.
    assert warning in analysis.verdicts("s", lab.results)["note"][0]
    assert plan.manifest.caveats == [warning]


@pytest.mark.parametrize(
    "evaluation",
    [
        "CueReliance(Part(Planted(copy, Tint(), 0.5)))",
        'GroupAccuracy((Part(copy),), {"all": (0, 1)})',
    ],
)
def test_so_are_those_of_an_evaluation_that_takes_a_part(lab, write, evaluation):
    write(f"""
copy = OwnImages("domains/c", side=4, test_set_for=every)
space = Space(train, training(of("c")), grid(), evaluations={{"target": {evaluation}}})
""")
    (caveat,) = lab.plan("s.py").manifest.caveats
    assert "pictures that were trained on" in caveat


def test_so_are_copies_within_one_source(lab, write):
    for number in range(3):
        for split in ("train", "val", "test"):
            path = lab.folder / "data" / "twice" / split / str(number % 2) / f"{number}.png"
            save(path, 9 * (split == "val"), number + 5 * (split == "test" and number == 0))
    write("""
twice = Part(OwnImages("twice", side=4))
space = Space(train, training(twice), grid(), evaluations={"test": Accuracy(View(twice))})
""")
    (caveat,) = lab.plan("s.py").manifest.caveats
    assert caveat == "test is measured on 2 pictures that were trained on."


def test_the_plan_lists_each_cells_pictures(lab, write):
    write("""
def config(levels, scale):
    return training(*(of(d) for d in "abc" if d != levels["out"]), momentum=levels["momentum"])
def evaluations(levels, scale):
    return {"target": Accuracy(View(of(levels["out"]), "all"))}
space = Space(train, config, grid(out=["a", "c"], momentum=[0, 0.5]), evaluations=evaluations)
""")
    printed = lab.run("s.py", dry_run=True)
    assert "pictures of domains where domain is c, for out=a\n" in printed
    assert "pictures of domains where domain is b, for out=c\n" in printed
    assert "16 training and validation pictures of domains where domain is c, for out=c" in printed
    assert "share" not in printed and "were trained on" not in printed


def test_the_plan_says_that_parts_share_pictures(lab, write):
    write("space = Space(train, training(Part(every, 40), Part(every, 10).negated()), grid())")
    expected = "32 pictures of domains + 8 pictures of domains under Negative"
    assert list(lab.plan("s.py").usage.trained) == [f"{expected} (the parts share 8 pictures)"]


def test_the_bundled_study_holds_each_domain_out(lab, write):
    settings = {"images": str(lab.folder / "data" / "domains"), "side": 8, "epochs": 1}
    lab.run("leave_one_domain_out", set=settings, seeds=1, only={"jitter": [False]})
    plan = lab.plan("leave_one_domain_out", set=settings, seeds=1)
    for text, cells in plan.usage.trained.items():
        (held_out,) = {cell["held_out"] for cell in cells}
        assert text.endswith(" or ".join(sorted({*"abc"} - {held_out})))
    assert (len(plan.usage.trained), plan.manifest.caveats) == (3, [])
    assert len(lab.selected("leave_one_domain_out", "new_domain", "held_out")) == 3
    with pytest.raises(Mistake, match="needs two domains"):
        lab.plan("leave_one_domain_out", set={"images": "absent"})
