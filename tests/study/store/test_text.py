import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from study import Mistake
from study.store.text import decode_text

ROWS = "".join(f"pictures/{number}.png,fern\n" for number in range(300))


@settings(max_examples=60)
@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\ufeff")),
    st.sampled_from(["", ROWS]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
@example("a.png,蕨\n", ROWS, "utf-8")
@example("# coding: cp1252\na.png,é\n", "", "utf-8")
def test_unicode_is_read_as_it_was_written(text, before, encoding):
    assert decode_text((before + text).encode(encoding), "a.csv") == before + text


def test_windows_text_is_read_and_other_bytes_are_refused():
    assert decode_text(f"{ROWS}bébé €".encode("cp1252"), "a.csv") == f"{ROWS}bébé €"
    with pytest.raises(Mistake, match=r"a\.csv is not text"):
        decode_text(b"\x81\x8d\xff", "a.csv")


@pytest.mark.parametrize(
    "word",
    [
        "Größe",
        "maçã",
        "d\u2019été",
        "jää",
        "5\xa0€",
        "à",
        "crème",
        "piña",
        "£5",
        "bjørn",
        "crème brûlée",
    ],
)
def test_western_words_are_read_from_windows_1252(word):
    assert decode_text(f"{ROWS}a.png,{word}\n".encode("cp1252"), "a.csv").endswith(f",{word}\n")


@pytest.mark.parametrize("before", ["", ROWS])
@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        *[("кот", "cp1251"), ("ёж", "cp1251"), ("cat_кошка", "cp1251"), ("γάτα", "cp1253")],
        *[("猫,狗", "gbk"), ("飞机", "gbk"), ("ねこ", "shift_jis"), ("고양이", "euc_kr")],
    ],
)
def test_another_script_is_refused_by_the_files_name(before, word, encoding):
    with pytest.raises(Mistake, match=r"a\.csv is not text in .* Save it as UTF-8"):
        decode_text(f"{before}a.png,{word}\n".encode(encoding), "a.csv")


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("kočka kůň řeka hřbet krčma terč vŕba stĺp ptičke věž dřevo", "cp1250"),
        ("żółw łoś koń gęś wąż ćma źrebię ręka zwierzęta słońce", "cp1250"),
        ("őz fű szőlő erdő pisică şarpe raţă mačka đak voće", "cp1250"),
        ("kuş ağaç bal\u0131k İnek", "cp1254"),
    ],
)
def test_a_word_that_would_get_wrong_accents_is_refused_by_the_files_name(words, encoding):
    for word in words.split():
        with pytest.raises(Mistake, match=r"a\.csv .* Save it as UTF-8"):
            decode_text(f"{ROWS}a.png,{word}\n".encode(encoding), "a.csv")
