"""The built package, away from the checkout."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.workspace import WIDTHS

ROOT = Path(__file__).parents[1]
PACKAGES = ["study", "trainables", "spaces", "analysis"]


def test_the_wheel_holds_every_file_and_finds_its_spaces(lab):
    source, site = lab.folder / "source", lab.folder / "site"
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    expected = {path.relative_to(source) for path in source.rglob("*.*")}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)
    assert {
        p.relative_to(site) for name in PACKAGES for p in (site / name).rglob("*.*")
    } == expected

    # A user's own spaces/ folder must not hide ours.
    lab.write("spaces/mine.py", WIDTHS)
    (site / "spaces" / "negatives_count.py").rename(site / "spaces" / "only_in_the_wheel.py")
    lab.environment["PYTHONPATH"] = str(site)
    assert "30 trials" in lab.spawn(
        "study.launch", "only_in_the_wheel", "--scale", "paper", "--dry-run"
    )
