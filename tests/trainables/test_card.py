"""Every bundled component on a card, against the CPU. Without a GPU the card is posed."""

import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import torch

import trainables as t
from study import Data, Trial
from study.spec import torch_state
from tests.golden.test_losses import CASES, PICTURES, PLAIN
from tests.golden.values import stored
from tests.trainables.data.test_folders import picture
from tests.trainables.models.dual import save_dual
from tests.trainables.small import trained
from tests.trainables.test_recipe import Memory
from trainables.data import loading, stimuli

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
# A real card's kernels add in any order.
ROUNDING = 1e-3 if torch.cuda.is_available() else 0
ALL = t.Part(PICTURES)
TINTED = t.Part(CASES["Tint"].data[0].source)
VIEW, GROUPS = t.View(ALL), {"all": tuple(range(8))}
# Six batches and a smaller one, so that graphs of both shapes are recorded and replayed.
LONGER = replace(PLAIN, data=(ALL,), model=t.SVGG(), epochs=4, batch_size=10)
MODERN = replace(LONGER, optimizer="adamw", warmup=0.2, label_smoothing=0.1, ema=0.8)
DENSE = replace(LONGER, model=t.MLP(1, 16))
RECIPES = {
    "dropout and crops": replace(MODERN, model=t.SVGG(dropout=0.3), augment=t.RandomCrop()),
    "GroupDRO": replace(DENSE, method=t.GroupDRO("label", 0.1), balance="label"),
    "APR": replace(DENSE, method=t.APR()),
}
EVALUATIONS = [
    t.Accuracy(VIEW, keep_predictions=True),
    *(probe(VIEW) for probe in (t.AboveChance, t.NegativeKL, t.FGSM, t.FeatureAgreement)),
    t.PGD(VIEW, steps=2),
    t.MeanAccuracy({"all": VIEW}),
    t.GroupAccuracy((ALL,), GROUPS),
    t.TextureBias(ALL, GROUPS),
    t.CorruptionError(t.Part(PICTURES, 4), t.Conditions(t.Corruptions(PICTURES), (1,))),
    t.ConflictSamples(ALL),
    t.Samples(),
    *(probe(t.View(TINTED), ("label", "cue")) for probe in (t.WorstGroup, t.ByGroup)),
    t.CueReliance(TINTED),
    *(t.ShapeBias(), t.EdgeAccuracy(), t.SilhouetteAccuracy(), t.Suppression(VIEW)),
    t.ShapeBias(categories={0: "cat", 1: "dog", 2: "dog"}),
    *(t.EmbeddingShapeBias(), t.EmbeddingShapeBias(untrained=True)),
]


@pytest.fixture(scope="module")
def data():
    sources = {PICTURES, *(case.data[0].source for case in CASES.values())}
    return {source: source.prepare(Path()) for source in sources}


def losses(output):
    return [metrics["loss"] for metrics in output.history.values()]


def draws_on_the_card(config):
    return config.augment or isinstance(config.method, t.Cutout | t.PatchGaussian | t.APR | t.Star)


@pytest.mark.parametrize("case", CASES)
def test_a_component_gives_the_first_losses_of_a_cpu(case, data, card):
    config = replace(CASES[case], tf32=False)
    tolerance = 0.25 if draws_on_the_card(config) else 0.02
    found = losses(trained(config, data, device=card))
    assert found == pytest.approx(stored("losses")[case], rel=tolerance)


@pytest.mark.parametrize(
    ("recipe", "streamed"), [("dropout and crops", True), *((name, False) for name in RECIPES)]
)
def test_a_trial_resumes_to_the_same_numbers(recipe, streamed, data, card, monkeypatch):
    monkeypatch.setattr(loading, "RESIDENT_SIDE", 0 if streamed else 128)
    config = replace(RECIPES[recipe], epochs=2, follow={"test": t.Accuracy(VIEW)})
    whole = trained(config, data, device=card, journal=(journal := Memory()))
    assert list(journal.saved[1].history) == [1]
    resumed = trained(config, data, device=card, journal=journal)
    assert losses(resumed) == pytest.approx(losses(whole), rel=ROUNDING)


@pytest.fixture(scope="module")
def scored(data, tmp_path_factory):
    """A network with ImageNet's number of outputs, and all the data that the evaluations read."""
    root = tmp_path_factory.mktemp("data")
    conflict, *others = (root / test.stimuli for test in stimuli.EXPERIMENTS.values())
    for number, (shape, texture) in enumerate([("cat", "dog"), ("dog", "cat")] * 2):
        for version in (1, 2):
            name = f"{shape}/{shape}{number}"
            picture(conflict / f"{name}-{texture}{version}.png", (60 * number, 90 * version, 0))
        for folder in others:
            picture(folder / f"{name}.png", 60 * number)
    config = replace(LONGER, data=(ALL, t.Part(PICTURES, 5, label_offset=992)), epochs=2)
    held = [value for test in EVALUATIONS for value in vars(test).values()]
    sets = {value for value in [*held, t.Corruptions(PICTURES)] if isinstance(value, Data)}
    return config, trained(config, data).weights, data | {one: one.prepare(root) for one in sets}


@pytest.mark.parametrize("evaluation", EVALUATIONS, ids=lambda test: type(test).__name__)
def test_an_evaluation_gives_the_numbers_of_a_cpu(evaluation, scored, card):
    config, weights, data = scored

    def result(device):
        torch.manual_seed(0)
        trial = Trial(0, device, data, start=weights)
        return evaluation(replace(config, tf32=False), trial), set(trial.output.attachments)

    (on_card, attached), (on_cpu, expected) = result(card), result("cpu")
    assert on_cpu is not None or attached
    assert (on_card, attached) == (pytest.approx(on_cpu, abs=0.02, nan_ok=True), expected)


def test_a_followed_evaluation_leaves_the_cards_draws_as_they_were(scored, card):
    config, data = replace(scored[0], model=t.SVGG(dropout=0.3)), scored[2]
    followed = trained(replace(config, follow={"near": t.EmbeddingShapeBias()}), data, device=card)
    assert 0 <= followed.history[1]["near"] <= 1
    assert losses(followed) == pytest.approx(losses(trained(config, data, device=card)), rel=0.02)


@pytest.mark.parametrize("kind", ["Siglip2", "blue first", "a function that moves it"])
def test_a_named_model_gives_the_numbers_of_a_cpu(kind, scored, card, tmp_path):
    def small():
        network = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 8, 8), torch.nn.Flatten())
        return network.append(torch.nn.Linear(64, 5)).to(card if "moves" in kind else "cpu")

    if kind == "Siglip2":
        save_dual(tmp_path / "dual", kind)
        model = t.Pretrained(f"hf/{tmp_path}/dual")
    else:
        torch.save({"net": small().state_dict(), "bgr": kind == "blue first"}, tmp_path / "a.pt")
        model = t.Pretrained(small, tmp_path / "a.pt", side=32)
    data = scored[2] | {model: model.prepare(tmp_path)}
    for trains in (True, False):

        def features(device, trains=trains):
            torch.manual_seed(0)
            trial, test = Trial(0, device, data), t.EmbeddingShapeBias()
            images = t.load_images([t.Part(PICTURES, 4)], "test", trial)
            return test.subject(t.Tested(model), trial, trains).features(images)

        torch.testing.assert_close(features(card), features("cpu"), atol=0.02, rtol=0.02)


@dataclass(frozen=True)
class Careless(t.Method):
    mistake: object = None

    def augment(self, pixels, labels, classes):
        return self.mistake(pixels), labels


@pytest.mark.parametrize(
    "mistake",
    [
        lambda pixels: pixels + torch.rand(pixels.shape),
        lambda pixels: torch.from_numpy(np.asarray(pixels)),
        lambda pixels: pixels * torch.ones(8)[pixels.argmax().view(1) % 8].item(),
        lambda pixels: pixels.normal_(generator=torch.Generator()),
    ],
    ids=["a host tensor", "NumPy", "an index into the host", "a host generator"],
)
def test_a_mistake_that_a_cpu_allows_fails_on_the_card(mistake, data, card):
    config = replace(PLAIN, method=Careless(mistake))
    trained(config, data)
    with pytest.raises((RuntimeError, TypeError), match=r"cuda|device"):
        trained(config, data, device=card)


@needs_gpu
@pytest.mark.parametrize("change", [{}, {"method": Careless(torch.clone)}], ids=["ours", "theirs"])
def test_a_compiled_trial_agrees_and_leaves_no_memory_behind(change, data):
    config = replace(LONGER, model=t.MLP(1, 4096), **change)

    def reserved():
        with torch_state.seeded(0, 1):
            return torch.cuda.memory_reserved()

    eager, before = losses(trained(config, data, device="cuda")), reserved()
    compiled = losses(trained(replace(config, compiled=True), data, device="cuda"))
    assert compiled[:2] == pytest.approx(eager[:2], rel=0.05)
    assert reserved() <= before + 2**26


@needs_gpu
def test_a_restore_before_any_use_of_cuda_puts_back_its_generator(tmp_path):
    torch.manual_seed(1)
    torch.rand(5, device="cuda")
    (tmp_path / "states").write_bytes(torch_state.to_bytes(torch_state.generator_states()))
    code = """if True:
        import sys, torch
        from study.spec.torch_state import from_bytes, restore_generators
        torch.manual_seed(1)
        restore_generators(from_bytes(open(sys.argv[1], "rb").read()), "cuda")
        print(torch.rand((), device="cuda").item())
    """
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "states"])
    assert float(printed) == torch.rand((), device="cuda").item()
