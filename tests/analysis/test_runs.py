"""Effects from results that were made elsewhere."""

import itertools
import json

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis import factor_effects
from analysis.numbers import number
from study import Mistake

SEEDS = {42: 0.01, 1337: 0.04, 20240101: 0.025}
ROWS = [
    (rate, model, seed, round(0.5 + (0.2 + noise) * (rate > 0.1) + 0.1 * (model == "ViT"), 4))
    for rate, model, (seed, noise) in itertools.product([0.5, 0.05], ["rés", "ViT"], SEEDS.items())
]
FRAME = pl.DataFrame(ROWS, ["rate", "model", "seed", "acc"], orient="row")
CLEAN = FRAME.write_csv()
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def effects(given, **options):
    return factor_effects(given, "acc", factors=["rate", "model"], **options)


def saved(folder, text, encoding="utf-8"):
    (folder / "runs.csv").write_bytes(text.encode(encoding))
    return folder / "runs.csv"


def test_a_frame_gives_the_paired_interval():
    rate, model, _ = effects(FRAME).iter_rows(named=True)
    expected = stats.ttest_1samp([0.2 + own for own in SEEDS.values()], 0).confidence_interval()
    assert (rate["contrast"], model["contrast"]) == ("0.5 vs 0.05", "ViT vs rés")
    assert (rate["low"], rate["high"]) == pytest.approx(tuple(expected))


def test_other_frames_and_parquet_read_alike(tmp_path):
    FRAME.write_parquet(tmp_path / "runs [1].parquet")
    pandas = pd.DataFrame(ROWS, columns=FRAME.columns)
    kinds = [pandas, pandas.set_index(["rate", "seed"]), pandas.convert_dtypes(), FRAME.lazy()]
    for own in [*kinds, tmp_path / "runs [1].parquet"]:
        assert effects(own).equals(effects(FRAME))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (GERMAN, "cp1252"),
        ("sep=;\n" + GERMAN.replace("20240101", "20.240.101").replace("1337", "1.337"), "utf-8"),
        (
            "My runs,,,\n\n" + CLEAN.replace("rate,model,seed", " Rate ,MODEL,Seed") + ",,,\n",
            "utf-8",
        ),
        (CLEAN.replace("0.05,", "5E-02,").replace(",42,", ",42.0,"), "utf-8"),
        (FRAME.with_columns(pl.format("{}%", (100 * pl.col("acc")).round(2))).write_csv(), "utf-8"),
    ],
)
def test_a_spreadsheets_file_reads_like_a_clean_one(tmp_path, text, encoding):
    found, clean = effects(saved(tmp_path, text, encoding)), effects(FRAME)
    assert found["contrast"].equals(clean["contrast"])
    assert found["estimate"].to_list() == pytest.approx(clean["estimate"].to_list())


@given(st.integers(-(10**9), 10**9), st.sampled_from([".,", ",.", ", ", ".'"]))
def test_a_number_is_read_back_with_any_marks(hundredths, marks):
    text = f"{hundredths / 100:,.2f}".translate(str.maketrans(".,", marks))
    assert number(text, marks[0]) == hundredths / 100


def test_a_mark_that_could_be_either_is_asked_about(tmp_path):
    rows = [f"{m};{s};{s + (m == 'b') * s},500" for m in "ab" for s in (1, 2, 3)]
    path = saved(tmp_path, "\n".join(["model;seed;acc", *rows]))
    with pytest.raises(Mistake, match="--decimal"):
        factor_effects(path, "acc", factors=["model"])
    read = [factor_effects(path, "acc", factors=["model"], decimal=own) for own in ",."]
    assert [own["estimate"][0] for own in read] == [2, 2000]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (CLEAN.replace("0.5,rés,42,0.71\n", ""), "with no row: rate=0.5 model=rés seed=42"),
        (CLEAN.replace("0.71\n", "#N/A\n"), "no finite value: rate=0.5 model=rés seed=42"),
        (CLEAN + "0.5,rés,42,0.71\n", r"counted once: .*seed=42 \(line 2, line 14\)"),
        (CLEAN + "Mean,,,0.66\n", "no seed or no level: line 14"),
        (
            CLEAN + "0.5,vit,42,0.7\n",
            "No run in 1 cell, such as rate=0.05 model=vit.*'ViT' and 'vit'",
        ),
    ],
)
def test_missing_and_repeated_runs_are_named(tmp_path, text, note):
    with pytest.warns(UserWarning, match=note):
        assert effects(saved(tmp_path, text))["estimate"][0] == pytest.approx(0.225, abs=0.01)


def test_cells_with_no_seed_in_common_are_paired_in_order():
    with pytest.warns(UserWarning, match="No two cells share a seed"):
        assert effects(FRAME.with_columns(seed=pl.int_range(12))).equals(effects(FRAME))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "0.5,rés,42,0.9\n", r"repeats 1 run with other values: .*line 2, line 14"),
        (CLEAN.replace("0.71\n", "good\n"), "line 2: acc must be a number"),
        (CLEAN.replace("0.71\n", "0,71\n"), "line 2: it has more cells"),
        (CLEAN.replace("0.71\n", "71%\n"), "per cent sign"),
        (GERMAN.replace("0,71\n", "0.71\n"), "line 2: acc must be a number"),
        (CLEAN.replace("model", "modle"), "Did you mean 'modle'"),
        (CLEAN.replace(",42,", ",4.2,"), "seed must be a whole number"),
        ("", "needs a header row"),
    ],
)
def test_a_bad_file_gets_one_message(tmp_path, text, message):
    with pytest.raises(Mistake, match=message):
        effects(saved(tmp_path, text))


def test_the_command_prints_and_draws_a_files_effects(lab):
    saved(lab.folder, GERMAN.replace("seed", "run"))
    flags = ["--metric", "acc", "--factors", "rate,model", "--seed-column", "run"]
    printed = lab.command("analysis.effects", "runs.csv", *flags, "--json", "--out", "out")
    rows, _ = json.JSONDecoder().raw_decode(printed[printed.index("[") :])
    assert rows == effects(FRAME).to_dicts()
    assert list(lab.folder.glob("out/runs.csv/forest*.png"))
