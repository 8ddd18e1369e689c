"""What is kept on disk is used again exactly as long as it is right."""

import pytest

from study import Trial
from trainables import Canny, Part, TexturedShapes
from trainables.data.loading import load_side

SHADED = """
from trainables import *
from trainables.data.cache import Decoded, Split

import numpy as np
import shades

@dataclass(frozen=True)
class Fill(Operation):
    def __call__(self, images):
        return 0 * images + shades.shade()

class CostlyFill(Fill):
    costly = True

@dataclass(frozen=True)
class CostlyCopy(Operation):
    costly = True

    def __call__(self, images):
        return images

class Filled(Source):
    name = "filled"

    def decode(self, root):
        images = np.full((20, 1, 4, 4), shades.shade(), np.uint8)
        return Decoded(dict.fromkeys(["train", "test"], Split(images, np.arange(20) % 2)))

class Shade(Probe):
    def measure(self, scorer):
        return int(scorer.images(self.view).images.max())

part = PART
follow = {"followed": Shade(View(part))}
config = Training((part,), Softmax(), epochs=1, follow=follow)
space = Space(train, config, grid(epochs=[1]), evaluations={"evaluated": Shade(View(part))})
"""


@pytest.mark.parametrize(
    "part",
    [
        "Part(TexturedShapes(40), operations=[CostlyFill()])",
        "Part(TexturedShapes(40), operations=[Fill(), CostlyCopy()])",
        "Part(Filled())",
    ],
)
def test_a_rerun_after_editing_a_helper_sees_the_new_pictures(lab, part):
    lab.write("a.py", SHADED.replace("PART", part))
    for shade in (7, 90):
        lab.write("shades.py", f"def shade():\n    return {shade}\n")
        lab.run("a.py", rerun=True)
        assert lab.selected("a", "followed") == lab.selected("a", "evaluated") == [(0, shade)]


def test_trials_with_different_code_share_a_bundled_operations_results(monkeypatch):
    source = TexturedShapes(40)
    data, parts = {source: source.prepare(None)}, [Part(source, operations=[Canny()])]
    first = load_side(parts, "test", Trial(data=data, code="one"))
    monkeypatch.setattr(Canny, "apply", None)
    assert load_side(parts, "test", Trial(data=data, code="other")).images.equal(first.images)
