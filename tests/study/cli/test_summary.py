from tests.workspace import BARE_WIDTHS


def test_the_closing_table_shows_what_the_claims_read_with_enough_digits(lab):
    last = '"a": 1, "b": 2, "c": 3, "score": 0.9999 + (config.width + trial.seed) / 1e6'
    claim = 'Claim("C", "It is high", [Score("score") > 0])'
    space = BARE_WIDTHS.replace('"score": config.width * epoch + trial.seed', last)
    lab.write("a.py", space.replace("seeds=2", f"seeds=3, claims=[{claim}]"))
    printed = " ".join(lab.run("a.py").split())
    assert "0.999909 ± 2.48e-06" in printed
    assert "95% interval over seeds." in printed
