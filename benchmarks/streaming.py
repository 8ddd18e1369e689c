"""python -m benchmarks.streaming: peak memory on 224 px files, and on ten times as many."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from study import Trial
from trainables import MLP, CategoryBalancedImageNet, Part, PublicPhotographs, Training, train
from trainables.data.categories import CATEGORIES

PER_CLASS = (4, 40)


def lay_out(root: Path, per_class: int) -> None:
    photograph = root / "photograph.jpg"
    with Image.open(PublicPhotographs().files(root)[0]) as picture:
        picture.save(photograph)
    for category in CATEGORIES:
        (folder := root / "imagenet" / category.wnid).mkdir(parents=True)
        for number in range(per_class):
            (folder / f"{number}.jpg").symlink_to(photograph)


def peak_megabytes(root: Path) -> int:
    source = CategoryBalancedImageNet()
    config = Training((Part(source),), MLP(width=8), epochs=1, learning_rate=0.001)
    train(config, Trial(data={source: source.prepare(root)}))
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def main() -> None:
    if len(sys.argv) > 1:
        print(peak_megabytes(Path(sys.argv[1])))
        return
    for per_class in PER_CLASS:
        with tempfile.TemporaryDirectory() as root:
            lay_out(Path(root), per_class)
            peak = subprocess.check_output([sys.executable, "-m", __spec__.name, root], text=True)
        print(f"{per_class * len(CATEGORIES):,} images: {int(peak):,} MB")


if __name__ == "__main__":
    main()
