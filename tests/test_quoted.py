"""The results that the docs give in sentences, worked out again from docs/results."""

import re
from functools import cache
from pathlib import Path

import polars as pl
import pytest

import analysis
from analysis.papers import bundled_papers
from docs.generate import BLOCK
from docs.published import RESULTS, folder
from spaces.claims import paper_values

ROOT = Path(__file__).parents[1]
NEGATIVE, REGULAR, HELD_OUT = "negative_accuracy", "regular_accuracy", "held_out_accuracy"
HOSSEINI, QIU = paper_values("hosseini"), paper_values("qiu")
STAR = {"method": "STAR", "base": "AugMix"}
ALIKE = {**STAR, "method": "STAR identi-heads"}
HEADS = ("shape", "texture", "debiased")
RESULT = re.compile(r"\d%|\d points?\b|\d\.\d")


@cache
def selected(study):
    return analysis.load(study, RESULTS).filter("selected", pl.col("stage").is_null())


def values(study, metric, **levels):
    return 100 * selected(study).filter(metric=metric, **levels)["value"]


def mean(study, metric, **levels):
    return values(study, metric, **levels).mean()


def pairs(count):
    return mean("negatives_count", NEGATIVE, negatives=count)


def held_out(data, case, recipe="standard", model="sVGG"):
    levels = {"data": data, "case": case, "recipe": recipe, "model": model}
    return mean("batch_norm", HELD_OUT, batch_norm=True, **levels)


def readme():
    digits = HOSSEINI["digits"]["sVGG"]
    curve = digits["some letter pairs"][NEGATIVE]
    resnet, vit = (
        mean("shape_tests", "shape_bias", model=name)
        for name in ("timm/resnet50.a1_in1k", "hf/google/vit-base-patch16-224")
    )
    return [
        f"reads {pairs(0):.0f}% of their negatives",
        f"takes that to {pairs(100):.0f}%, and adding 10,000 takes it to {pairs(10_000):.0f}%",
        f"The paper has {digits['regular'][NEGATIVE]:.1%}, {curve['100']:.0%} and "
        f"{curve['10000']:.0%}; its {curve['10']:.0%} at 10 pairs",
        f"follows the shape {resnet:.0f}% of the time, a ViT-B/16 {vit:.0f}%, and people "
        f"{paper_values('geirhos')['shape_bias']['People']:.0%}",
    ]


def hosseini():
    def labels(metric, training, data="MNIST"):
        return mean("negative_labels", metric, data=data, model="sVGG", training=training)

    def recipe(rate=0.1, decay=0.002, schedule="cosine"):
        levels = {"rate": rate, "decay": decay, "schedule": schedule}
        return values("recipe_sensitivity", NEGATIVE, negatives=10_000, **levels)

    trainings, photos = ("both", "regular", "shifted"), HOSSEINI["photographs"]["sVGG"]
    (regular,) = {round(labels(REGULAR, training)) for training in trainings}
    changed = [recipe(schedule="constant"), recipe(decay=0.0), recipe(rate=0.02)]
    means = [seeds.mean() for seeds in changed]
    kept, lost = (mean("init_source", NEGATIVE, init="pairs", rate=rate) for rate in (0.002, 0.1))
    studies = folder().studies(list(bundled_papers()["hosseini"].spaces), "laptop")
    longer = selected("batch_norm_longer").filter(metric=HELD_OUT)
    longer = longer.pivot("case", index=["held_out", "seed"], values="value")
    assert (longer["2"] > longer["1"]).all()
    follow_ups = ("batch_norm_longer", "negatives_count_full")
    full = {n: values(follow_ups[1], NEGATIVE, negatives=n) for n in (0, 10, 100, 10_000)}
    return [
        f"from {len({trial for study in studies for trial in study.manifest.trials})} trials",
        f"have {sum(selected(study)['trial'].n_unique() for study in follow_ups)} more",
        f"read {full[0].mean():.0f}% of the negatives with no pairs and {full[10].mean():.0f}% "
        f"with ten, and no seed falls below {int(full[10].min())}%",
        f"{full[100].mean():.0f}% with 100 pairs, and {full[10_000].mean():.0f}% with 10,000",
        f"it reads {longer['2'].mean():.0%} of the tenth class's negatives, close to the paper's "
        f"{photos['case 2'][HELD_OUT]:.0%}",
        "is right on {:.0f}% of regular test photographs without negatives in training, and on "
        "{:.0f}% with".format(*(mean("batch_norm_longer", "test_regular", case=n) for n in (1, 2))),
        f"all right on {regular}% of regular digits read "
        + "{:.0f}%, {:.0f}% or {:.0f}% of".format(
            *(labels(NEGATIVE, training) for training in trainings)
        ),
        f"reads {held_out('MNIST', 2):.0f}% of the tenth's",
        f"from {pairs(0):.0f}% to {pairs(100):.0f}%, and 10,000 take it to {pairs(10_000):.0f}%",
        f"from {held_out('cifar10-jpeg', 1):.0f}% to {held_out('cifar10-jpeg', 2):.0f}%, where the "
        f"paper has a rise from {photos['regular'][NEGATIVE]:.0%} to "
        f"{photos['case 2'][HELD_OUT]:.0%}",
        f"reads {held_out('MNIST', 1):.0f}% of those of the three held-out classes, and "
        f"{labels(NEGATIVE, 'regular'):.0f}% of all ten classes'. The paper's "
        f"{HOSSEINI['digits']['sVGG']['regular'][NEGATIVE]:.1%} is",
        f"right on {labels(REGULAR, 'regular', 'cifar10-jpeg'):.0f}% of regular ones, against the "
        f"paper's {photos['regular'][REGULAR]:.0%}",
        f"our recipe gives {recipe().min():.0f}% to {recipe().max():.0f}% in every seed",
        f"or a rate of 0.02, the mean is {min(means):.0f}% to {max(means):.0f}%, because each time "
        f"one seed of the three ends at {max(seeds.min() for seeds in changed):.0f}% or less",
        f"gives {held_out('MNIST', 2):.0f}% on our recipe and "
        f"{held_out('MNIST', 2, 'gentle'):.0f}% on the gentle one",
        f"keeps {kept:.0f}% when tuned at rate 0.002, and {lost:.0f}% at 0.1",
    ]


def qiu():
    def robust(metric, seeds=6, **levels):
        """Methods are compared on the seeds that they share."""
        rows = selected("robust_methods").filter(pl.col("seed") < seeds, metric=metric, **levels)
        return 100 * rows["value"].mean()

    def error(name="mean", **levels):
        return robust(f"corrupted/{name}_error", **levels)

    def blurred(cues):
        return mean("biased_training", "corrupted/blurs_error", cues=cues)

    def matched(cues, name="blurs"):
        return mean("matched_cues", f"corrupted/{name}_error", cues=cues)

    def overfit(*cues):
        gaps = [
            mean("single_cue", "train_accuracy", classes="all", cue=cue)
            - mean("single_cue", "val_accuracy", classes="all", cue=cue)
            for cue in cues
        ]
        return f"{min(gaps):.0f} to {max(gaps):.0f}"

    def gain(domain):
        star, plain = (
            mean("domain_shift", "shifted/mean", data=f"pacs-64px {domain}", method=method)
            for method in ("STAR", "vanilla")
        )
        return star - plain

    def from_cifar(metric):
        cells = ({"data": "cifar10-jpeg", "method": method} for method in ("vanilla", "STAR"))
        return [mean("domain_shift", metric, **cell) for cell in cells]

    styles = selected("domain_shift").filter(pl.col("data") != "cifar10-jpeg")

    def shifted(method):
        rows = styles.filter(pl.col("seed") < 3, metric="shifted/mean")
        return 100 * rows.filter(method=method)["value"].mean()

    same_style = styles.filter(metric="val_accuracy")
    same_style = same_style.group_by("data", "method").agg(pl.mean("value"))["value"]
    usable = [
        mean("texture_bias", f"bias/{group}_usable_share", architecture=name, classes="all")
        for group in ("animals", "artifacts")
        for name in ("ResNet", "AlexNet", "VGG", "ViT")
    ]
    vit = selected("texture_bias").filter(architecture="ViT")
    vit = vit.pivot("metric", index="seed", values="value")
    heads = [error(f"blurs_{head}_head", seeds=16, **STAR) for head in HEADS]
    apart = max(abs(error(f"mean_{head}_head", **STAR) - error(**STAR)) for head in HEADS)
    cells = [{"method": "AugMix"}, STAR, {**STAR, "base": "vanilla"}, {"method": "vanilla"}]
    return [
        f"Training on shape does better, by {blurred('texture') - blurred('shape'):.0f} points",
        f"and by {matched('texture') - matched('shape'):.0f} when both get",
        f"on clean images it is wrong on {matched('shape', 'clean'):.0f}%, and the texture-trained "
        f"one on {matched('texture', 'clean'):.0f}%",
        f"Under corruption it is wrong on {error(**STAR):.0f}% of images, against "
        f"{error(method='AugMix'):.0f}% for the AugMix that it is built on, and "
        f"{error(method='vanilla'):.0f}% for plain training",
        f"{error('clean', **STAR):.0f}% against {error('clean', method='vanilla'):.0f}%",
        f"their errors lie within {max(heads) - min(heads):.1f} points of each other",
        f"gives {blurred('texture'):.0f}% error there, against {blurred('none'):.0f}% for",
        f"Only {min(usable):.0f}% to {max(usable):.0f}% of the answers are usable, against "
        f"{2 / 22:.0%} by guessing",
        f"lower for animals in {(vit['bias/animals'] < vit['bias/artifacts']).sum()} seeds of "
        f"{len(vit)}",
        f"the ViT is right on just {mean('texture_bias', 'val_accuracy', architecture='ViT'):.0f}%",
        f"gains {gain('sketch'):.0f} points when it is tuned on sketches, and loses "
        f"{-gain('art_painting'):.0f} on paintings",
        f"that gives {shifted('AugMix'):.1f}% and STAR {shifted('STAR'):.1f}%",
        f"right on {same_style.min():.0%} to {same_style.max():.0%} of their own style",
        "right on {:.1f}% of them, and STAR on {:.1f}%".format(*from_cifar("shifted/mean")),
        "with {1:.0f}% against {0:.0f}%".format(*from_cifar("val_accuracy")),
        f"where the paper has a ratio of {QIU['accuracy']['artifacts']['artifacts']['ratio']}",
        f"accuracy is {overfit('Selfinfo', 'Canny')} points over validation accuracy, against "
        f"{overfit('P4', 'P8', 'P16')} for tiles",
        f"gain over identi-heads is {error(**ALIKE) - error(**STAR):.1f} points under corruption, "
        f"and {error('clean', **ALIKE) - error('clean', **STAR):.1f} on clean",
        f"alone is within {apart:.1f} points of their mixture",
        "AugMix alone keeps {:.0f}% under FGSM, STAR on AugMix {:.0f}%, STAR without it {:.0f}%, "
        "and plain training {:.0f}%".format(*(robust("fgsm_accuracy", **cell) for cell in cells)),
    ]


def augmentation():
    def cell(metric, crop, appearance):
        return f"{mean('augmentation', metric, crop=crop, appearance=appearance):.0f}%"

    bias, both = "embedding_shape_bias", (False, True)
    untrained = mean("augmentation", f"untrained_{bias}")
    assert all(
        mean("augmentation", bias, crop=level, appearance=True) > untrained for level in both
    )
    plain, changed = (mean("augmentation", "accuracy", appearance=seeds) for seeds in both)
    scores, accuracies = (
        [cell(metric, crop, appearance) for appearance in both for crop in both]
        for metric in (bias, "accuracy")
    )
    return [
        f"cost {plain - changed:.0f} points of accuracy",
        f"untrained one has {untrained:.0f}%, and the one trained with flips alone {scores[0]}",
        "from {} to {}, and with changes of appearance from {} to {}".format(*scores),
        "Without changes of appearance | {} | {} | | With them | {} | {} |".format(*accuracies),
    ]


def shortcuts():
    def read(strength, remedy="none"):
        return f"{mean('shortcuts', 'cue/conflicting', strength=strength, remedy=remedy):.0f}%"

    validation = selected("shortcuts").filter(metric="val_accuracy", remedy="none")
    least = validation.group_by("strength").agg(pl.mean("value"))["value"].min()
    return [
        f"it reads {read(0.9)} of the conflicts. With one in a hundred it reads {read(0.99)}, "
        f"and with none {read(1)}",
        f"accuracy on them is {int(100 * least)}% or more",
        f"take the {read(0.99)} to {read(0.99, 'balanced')}",
        f"gives {read(0.99, 'GroupDRO')} (S4)",
        "with their 95% intervals",
    ]


@pytest.mark.parametrize(
    ("page", "quotes", "headings"),
    [
        ("README.md", readme, "shapestudy|Results"),
        ("docs/hosseini.md", hosseini, "What we found|Follow-ups|Where we differ|Limits"),
        ("docs/qiu.md", qiu, "What we found|A follow-up|Where we differ|What the supported|Limits"),
        ("docs/augmentation.md", augmentation, "What we found"),
        ("docs/shortcut-studies.md", shortcuts, "When does"),
    ],
)
def test_each_result_in_a_sentence_is_the_stored_one(page, quotes, headings):
    written = BLOCK.sub("", (ROOT / page).read_text())
    sections = re.findall(rf"^#+ (?:{headings}).*?(?=^#)", written, re.S | re.M)
    assert len(sections) == headings.count("|") + 1
    text = re.sub(r"(Python|torch) [\d.]+", "", " ".join(" ".join(sections).split()))
    assert [quote for quote in quotes() if quote not in text] == []
    for quote in quotes():
        text = text.replace(quote, "")
    assert [sentence for sentence in text.split(". ") if RESULT.search(sentence)] == []
