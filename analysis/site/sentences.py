"""A claim's contrasts in words."""

from dataclasses import dataclass

from analysis.folder import ReportedVerdict
from analysis.scoreboard import shared_levels
from study.claims import sequential
from study.claims.contrasts import ContrastFinding
from study.spec.claims import Score
from study.stats import summary
from study.stats.interval import Interval
from study.stats.rounding import number
from study.store.manifest import Label, cell_name


@dataclass(frozen=True)
class ContrastText:
    """One contrast. One that is not `judged` stands beside the rule."""

    finding: ContrastFinding
    verdict: ReportedVerdict
    judged: bool = True

    @property
    def in_percent(self) -> bool:
        return self.verdict.percent and not self.finding.contrast.ratio

    @property
    def quantity(self) -> str:
        contrast = self.finding.contrast
        if len(contrast.terms) == 1:
            return "Mean"
        kind = "Ratio" if contrast.ratio else "Difference"
        return f"{kind} of the {kind.lower()}s" if self._is_two_pairs else kind

    @property
    def sentence(self) -> str:
        """What was compared, with the means where there are any."""
        terms, means = self.finding.contrast.terms, self.finding.means
        scores = [term.score for term in terms]
        shared, one_metric = shared_levels(scores), len({score.metric for score in scores}) == 1
        sides = [
            _joined(
                f"{self._mean(means[place], self.finding.interval)}{' for' * (not one_metric)}"
                if means
                else "",
                "" if one_metric else self._metric(score),
                self._where(score, shared),
            )
            for place, score in enumerate(scores)
        ]
        head = _joined(self._metric(scores[0]) if one_metric else "", self._levels(shared))
        if len(sides) <= 2:
            body = ", against ".join(sides)
        elif self._is_two_pairs:
            body = "first {} against {}; then {} against {}".format(*sides)
        else:
            links = ("times", "over") if self.finding.contrast.ratio else ("plus", "less")
            rest = zip(terms[1:], sides[1:], strict=True)
            body = sides[0] + "".join(f", {links[term.sign < 0]} {side}" for term, side in rest)
        text = ": ".join(filter(None, [head, body]))
        return (
            f"{text[0].upper()}{text[1:]}."
            if text.partition(" ")[0].removesuffix(":").isalpha() and text[1:2].islower()
            else f"{text}."
        )

    @property
    def facts(self) -> dict[str, str]:
        finding, facts = self.finding, {}
        if finding.interval:
            facts[self._heading] = self._with_interval(finding.interval)
        if self.judged:
            facts["The claim needs"] = self._bounds
        if finding.paper is not None:
            cited = [self._mean(term.score.paper or 0) for term in finding.contrast.terms]
            parts = f" (from {', '.join(cited)})" * (len(cited) > 1)
            facts["The paper has"] = self._value(finding.paper) + parts
            if finding.interval:
                gap = finding.interval.estimate - finding.paper
                facts["Ours less the paper's"] = (
                    number(gap, self.in_percent) + " points" * self.in_percent
                )
        if finding.values:
            each = (
                number(value, self.in_percent, finding.interval)
                for value in finding.values.values()
            )
            facts[f"Each seed (n = {len(finding.values)})"] = ", ".join(each)
            facts["Seeds that agree"] = finding.agreement
        return facts

    @property
    def widening(self) -> str:
        """Said only where it matters: the plain interval lies wholly on the other side."""
        finding, contrast, in_rule = self.finding, self.finding.contrast, len(self.verdict.findings)
        plain, wide = finding.interval, finding.widened
        if (
            not (self.judged and in_rule > 1 and plain and wide)
            or plain.low is None
            or plain.high is None
        ):
            return ""
        under = contrast.above is not None and plain.high < contrast.above
        if not under and not (contrast.below is not None and plain.low > contrast.below):
            return ""
        level = 100 - (100 - self._confidence) / in_rule
        outcome = "still lies" if finding.word == "contradicted" else "does not count as lying"
        return (
            f"Any one of the claim's {in_rule} comparisons could fail by chance, so a "
            f"contradiction needs a wider interval, of {level:.4g}%. That one, {self._ends(wide)}, "
            f"{outcome} wholly on the other side."
        )

    @property
    def _is_two_pairs(self) -> bool:
        return [term.sign for term in self.finding.contrast.terms] == [1, -1, -1, 1]

    @property
    def _confidence(self) -> float:
        return 100 * (sequential if self.verdict.sequential and self.judged else summary).CONFIDENCE

    @property
    def _heading(self) -> str:
        if len(self.finding.contrast.terms) == 2 or self._is_two_pairs:
            how = "over" if self.finding.contrast.ratio else "less"
            return f"{self.quantity}, first {how} second"
        return self.quantity

    @property
    def _bounds(self) -> str:
        above, below = self.finding.contrast.above, self.finding.contrast.below
        if above is not None and below is not None:
            return f"from {number(above, self.in_percent)} to {self._value(below)}"
        return (
            f"over {self._value(above)}"
            if above is not None
            else f"under {self._value(below or 0)}"
        )

    def _with_interval(self, interval: Interval) -> str:
        if interval.low is None:
            return self._value(interval.estimate)
        ends = f"{self._confidence:g}% interval {self._ends(interval)}, over {interval.over}"
        return f"{self._value(interval.estimate, interval)} ({ends})"

    def _ends(self, interval: Interval) -> str:
        return " to ".join(
            number(end or 0, self.in_percent, interval) for end in (interval.low, interval.high)
        )

    def _value(self, value: float, by: Interval | None = None) -> str:
        unit = "%" if len(self.finding.contrast.terms) == 1 else " points"
        return number(value, self.in_percent, by) + unit * self.in_percent

    def _mean(self, value: float, by: Interval | None = None) -> str:
        return number(value, self.verdict.percent, by) + "%" * self.verdict.percent

    def _metric(self, score: Score) -> str:
        return self.verdict.words.get(score.metric, score.metric)

    def _where(self, score: Score, shared: dict[str, Label]) -> str:
        return _joined(
            self._levels({f: level for f, level in score.levels.items() if f not in shared}),
            f"in the stage {score.stage}" if score.stage else "",
            f"in {score.study}" if score.study else "",
        )

    def _levels(self, levels: dict[str, Label]) -> str:
        words, said, plain = self.verdict.words, [], []
        for factor, level in levels.items():
            name = cell_name({factor: level})
            if name in words:
                said.append(words[name])
            elif f"{factor}=" in words:
                each = level if isinstance(level, list) else [level]
                said.append(words[f"{factor}="].replace("{}", " and ".join(map(str, each))))
            else:
                plain.append(name)
        return _joined(*said, f"at {' '.join(plain)}" if plain else "")


def _joined(*words: str) -> str:
    return " ".join(filter(None, words))
