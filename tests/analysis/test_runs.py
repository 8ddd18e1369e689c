"""Effects from results that were made elsewhere."""

import itertools
import json

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from xlsxwriter import Workbook

from analysis import factor_effects, load
from study import Mistake
from study.store.numbers import number
from tests.workspace import WIDTHS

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
    expected = stats.ttest_1samp([0.2 + noise for noise in SEEDS.values()], 0).confidence_interval()
    assert (rate["contrast"], model["contrast"]) == ("0.5 vs 0.05", "ViT vs rés")
    assert (rate["low"], rate["high"]) == pytest.approx(tuple(expected))


def test_other_frames_and_parquet_read_alike(tmp_path):
    FRAME.write_parquet(tmp_path / "runs [1].parquet")
    pandas = pd.DataFrame(ROWS, columns=FRAME.columns)
    kinds = [pandas, pandas.set_index(["rate", "seed"]), pandas.convert_dtypes(), FRAME.lazy()]
    for kind in [*kinds, tmp_path / "runs [1].parquet"]:
        assert effects(kind).equals(effects(FRAME))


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
    read = [factor_effects(path, "acc", factors=["model"], decimal=mark) for mark in ",."]
    assert [frame["estimate"][0] for frame in read] == [2, 2000]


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


LOG = pl.concat(FRAME.with_columns(epoch=epoch, acc=pl.col("acc") * epoch / 2) for epoch in (2, 1))


def test_a_log_is_read_at_its_last_epoch_as_csv_and_as_nested_json(tmp_path):
    nested = LOG.select("acc", "epoch", args=pl.struct("rate", "model", "seed"))
    nested.write_ndjson(tmp_path / "runs.jsonl")
    for log in (saved(tmp_path, LOG.write_csv()), tmp_path / "runs.jsonl"):
        with pytest.warns(UserWarning, match="at its last epoch"):
            assert effects(log).equals(effects(FRAME))
    assert effects(LOG, epoch=1)["estimate"][0] == pytest.approx(0.225 / 2)


def test_a_log_whose_runs_end_early_or_repeat_an_epoch_is_asked_about():
    with pytest.raises(Mistake, match=r"seed=42 ends at epoch 1 .* --epoch last"):
        effects(LOG[1:])
    with pytest.warns(UserWarning, match="1 trial with no epoch 2"):
        assert effects(LOG[1:], epoch=2)["n"][0] == 2
    with pytest.raises(Mistake, match="repeats 1 run"):
        effects(pl.concat([LOG, LOG[-1].with_columns(acc=0.99)]))


@pytest.mark.parametrize(
    ("good", "bad"), [("COMPLETE", "PRUNED"), ("finished", "oom"), ("", "running")]
)
def test_an_unfinished_run_is_left_out_unless_it_was_repeated(good, bad):
    finished = FRAME.with_columns(State=pl.lit(good))
    unfinished = finished[0].with_columns(acc=0.1, State=pl.lit(bad))
    with pytest.warns(UserWarning, match=f"marked {bad.lower()}: rate=0.5 model=rés seed=42"):
        found = effects(pl.concat([unfinished, finished[1:]]))
    assert found["estimate"][0] == pytest.approx(0.2325)
    assert effects(pl.concat([finished, unfinished])).equals(effects(FRAME))


def test_with_no_seed_column_there_are_estimates_and_no_intervals():
    with pytest.warns(UserWarning, match="no seed column"):
        found = effects(FRAME.filter(seed=42).drop("seed"))
    assert found.select("estimate", "low").row(0) == (pytest.approx(0.21), None)
    with pytest.raises(Mistake, match="repeats 2 runs"):
        effects(FRAME.drop("seed"))
    with pytest.raises(Mistake, match="Did you mean 'trial_seed'"):
        effects(FRAME.rename({"seed": "trial_seed"}))


def test_a_workbook_with_a_title_merged_levels_and_another_sheet(tmp_path):
    with Workbook(tmp_path / "runs.xlsx") as book:
        book.add_worksheet().write("A1", "Notes")
        sheet = book.add_worksheet()
        for place, row in enumerate([["My runs"], FRAME.columns, *ROWS]):
            sheet.write_row(place, 0, row)
        sheet.merge_range("A3:A8", 0.5)
    assert effects(tmp_path / "runs.xlsx").equals(effects(FRAME))


def test_a_studys_own_table_filtered_or_not(lab):
    lab.write("s.py", WIDTHS.replace("[8, 16]", "[16, 8], rate=[0.1, 0.2]"))
    lab.run("s.py")
    table, stored = load("s", lab.results), factor_effects("s", "score", lab.results)
    for whole in (table, table.filter("selected"), table.to_pandas()):
        assert factor_effects(whole, "score").equals(stored)
    assert factor_effects(table.filter(rate=0.2), "score")["estimate"].to_list() == [-24]
    assert factor_effects(table.filter(epoch=1), "score")["estimate"][0] == -8
    unfinished = table.with_columns(pl.col("selected") & (pl.col("trial") != table["trial"][0]))
    with pytest.warns(UserWarning, match="1 trial with no selected epoch"):
        factor_effects(unfinished, "score")
    with pytest.raises(Mistake, match="no selected row"):
        factor_effects(table.filter(pl.col("epoch") < 3), "score")


def test_the_command_prints_and_draws_a_files_effects(lab):
    saved(lab.folder, GERMAN.replace("seed", "run"))
    flags = ["--metric", "acc", "--factors", "rate,model", "--seed-column", "run"]
    printed = lab.command("analysis.effects", "runs.csv", *flags, "--json", "--out", "out")
    rows, _ = json.JSONDecoder().raw_decode(printed[printed.index("[") :])
    assert rows == effects(FRAME).to_dicts()
    assert list(lab.folder.glob("out/runs.csv/forest*.png"))
