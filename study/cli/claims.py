"""What a launch says of the claims that it adds seeds for."""

from study.claims.contrasts import ContrastFinding, Decision
from study.claims.judging import in_percent
from study.claims.wording import STOPS
from study.cli import output
from study.planning.plan import Plan
from study.spec.claims import Claim
from study.spec.wording import some


def show_decisions(plan: Plan) -> None:
    if not plan.design.decisions:
        return
    manifest = plan.manifest
    for claim in manifest.claims:
        read = [score.levels for score in claim.scores if score.study in (None, manifest.study)]
        if all(map(manifest.covers, read)):
            show_decision(claim, plan.design.decisions[claim.id], manifest.shares)
        else:
            output.item("Claim", f"{claim.id}: not run, as its cells are left out")


def show_decision(claim: Claim, decision: Decision, shares: set[str]) -> None:
    percent = in_percent(claim, shares)
    state = f"open, needs {decision.next_look} seeds" if decision.next_look else decision.word
    state += f" ({decision.stop}: {STOPS[decision.stop]})" if decision.stop else ""
    text = f"{claim.id}, before its first look: {state}"
    if decision.look:
        intervals = [_interval(finding, percent) for finding in decision.findings]
        text = (
            f"{claim.id}, look at {decision.look} seeds: {state}; 99%: {some(intervals, 5, '; ')}"
        )
    output.item("Claim", text)


def _interval(finding: ContrastFinding, percent: bool) -> str:
    if not (interval := finding.interval) or interval.low is None:
        return "no interval"
    return f"{finding.in_words(percent)} over {interval.over}, {finding.agreement} agree"
