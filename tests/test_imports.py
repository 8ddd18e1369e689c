import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("modules", "absent"),
    [
        ("study", "ray torch polars pyarrow pydantic numpy"),
        (
            "study.launch, study.status, study.free, study.export, study.merge, study.rename, "
            "study.delete, analysis.report, analysis.effects",
            "ray torch polars pyarrow",
        ),
        ("study.cli.launching", "ray torch"),
        ("analysis.site.building, analysis.findings", "ray torch trainables spaces"),
        ("trainables, spaces.negatives_count", "ray torchvision polars pydantic rich typer"),
    ],
)
def test_heavy_libraries_stay_out(modules, absent):
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not set(loaded.stdout.split()) & set(absent.split())
