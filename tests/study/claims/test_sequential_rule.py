import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.sequential import CLAIM, simulate, summary
from study import Claim, Score
from study.claims.contrasts import measure
from study.claims.sequential import chance_of_a_decision, decide, seeds_needed

A, B = Score("a"), Score("b")


def around(mean, count, deviation=1.0):
    """Exactly this mean and standard deviation."""
    values = np.resize([-1.0, 1.0], count)
    return (mean + deviation * values / values.std(ddof=1)).tolist()


def decided(rule, cap=48, futile_below=0.1, first_look=6, **values):
    def read(contrast, look):
        return [dict(enumerate(values[term.score.metric][:look])) for term in contrast.terms]

    claim = Claim("C", "", rule, first_look=first_look)
    return decide(claim, cap, read, futile_below=futile_below)


@pytest.mark.parametrize(
    ("effect", "supported", "seeds"),
    [
        (0, (0.019, 0.013), (47, 1)),
        (0.5, (0.804, 0.04), (33.9, 1.5)),
        (1, (1, 0.003), (14, 0.7)),
        (2, (1, 0.001), (7, 0.2)),
    ],
)
def test_a_simulation_gives_the_rules_known_rates(effect, supported, seeds):
    found = summary(simulate(np.random.default_rng(0).normal(effect, 1, (1000, 48))))
    assert found == tuple(pytest.approx(value, abs=error) for value, error in (supported, seeds))


@pytest.mark.parametrize(
    ("look", "critical"), [(6, 4.032), (10, 3.25), (16, 2.947), (28, 2.771), (48, 2.685)]
)
def test_each_look_has_its_critical_value(look, critical):
    for t, word in ((critical + 0.002, "supported"), (critical - 0.002, "inconclusive")):
        for sign, expected in ((1, word), (-1, word.replace("supported", "contradicted"))):
            values = around(sign * t / math.sqrt(look), look)
            assert decided([A > 0], look, first_look=look, a=values).word == expected


def test_failing_takes_a_wider_interval_in_a_rule_of_several_contrasts():
    a, b = around(-4.4 / math.sqrt(6), 6), around(9, 6)
    assert decided([A > 0], 6, a=a).word == "contradicted"
    assert decided([A > 0, B > 0], 6, a=a, b=b).stop == "cap"


def test_a_settled_contrast_stays_settled_and_needs_no_more_seeds():
    a, b = [*around(9, 6), -99, -99, -99, -99], [*around(1.2, 6), *around(1.2, 4)]
    waiting = decided([A > 0, B > 0], a=a[:6], b=b[:9])
    assert (waiting.look, waiting.next_look, waiting.unsettled) == (6, 10, [B > 0])
    done = decided([A > 0, B > 0], a=a, b=b)
    assert (done.word, done.look, [finding.interval.n for finding in done.findings]) == (
        "supported",
        10,
        [6, 10],
    )


@given(st.lists(st.integers(-3, 9), min_size=48, max_size=48), st.integers(-99, 99))
def test_seeds_beyond_the_deciding_look_change_nothing(values, later):
    first = decided([A > 0], a=values)
    assert decided([A > 0], a=values[: first.look] + [later] * (48 - first.look)) == first


def test_a_hopeless_claim_is_stopped_and_a_promising_one_is_not():
    hopeless = decided([A.within(0.1, of=0)], a=around(0, 48))
    assert hopeless.stop == "futile" and hopeless.look < 48
    assert decided([A.within(0.1, of=0)], futile_below=0, a=around(0, 48)).stop == "cap"
    assert decided([A > 0], a=around(0.6, 48)).word == "supported"
    assert decided([A > 0], a=[0] * 48).stop == "futile"


def test_the_chance_of_a_decision_is_that_of_studies_that_began_so():
    draw, first = np.random.default_rng(1), around(0.3, 10)
    spread = np.sqrt(9 / draw.chisquare(9, (800, 1)))
    later = draw.normal(draw.normal(0.3, spread / math.sqrt(10)), spread, (800, 38))
    ends = [decided([A > 0], futile_below=0, first_look=16, a=[*first, *seeds]) for seeds in later]
    finding = measure(A > 0, [dict(enumerate(first))], 1, 0.99)
    share = np.mean([end.stop is None for end in ends])
    assert chance_of_a_decision([finding], (16, 28, 48)) == pytest.approx(share, abs=0.06)


@pytest.mark.parametrize(("effect", "seeds"), [(1, 16), (0.5, 51), (-0.5, 51), (0, math.inf)])
def test_the_seeds_needed_are_those_of_a_power_table(effect, seeds):
    finding = measure(CLAIM.rule[0], [dict(enumerate(around(effect, 4)))], 1)
    assert seeds_needed([finding]) == pytest.approx(seeds, abs=1)


@pytest.mark.parametrize(
    ("mean", "expected"),
    [(-0.9, ("contradicted", 16, None)), (0.9, ("inconclusive", 10, "blocked"))],
)
def test_a_blocked_contrast_blocks_only_itself(mean, expected):
    values = {"a": around(0.5, 48), "b": around(mean, 48)}

    def decision(seeds):
        return decide(
            Claim("C", "", [A > 0, B > 0]),
            48,
            lambda c, look: [dict(enumerate(values[c.terms[0].score.metric][: min(look, seeds)]))],
            lambda contrast, look: contrast == (A > 0) and look >= 10,
        )

    assert decision(10).unsettled == [B > 0]
    assert decision(10).next_look == (16 if mean < 0 else None)
    assert (decision(48).word, decision(48).look, decision(48).stop) == expected
