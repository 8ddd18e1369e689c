"""What a launch says of the claims that it adds seeds for."""

from study.cli import output
from study.planning.plan import Plan
from study.spec.claims import Claim
from study.spec.wording import some
from study.stats.contrasts import Finding
from study.stats.sequential import Decision

STOPS = {
    "cap": "stopped at the cap",
    "blocked": "blocked, as a model diverged, did not learn or has no score",
    "futile": "futile, as a decision by the cap is unlikely",
}


def show_decisions(plan: Plan) -> None:
    manifest = plan.manifest
    for claim in manifest.claims if plan.design.decisions else ():
        read = [score.levels for score in claim.scores if score.study in (None, manifest.study)]
        if all(map(manifest.covers, read)):
            show_decision(claim, plan.design.decisions[claim.id], manifest.shares)
        else:
            output.item("Claim", f"{claim.id}: not run, as its cells are left out")


def show_decision(claim: Claim, decision: Decision, shares: set[str]) -> None:
    percent = claim.percent or all(score.metric in shares for score in claim.scores)
    state = f"open, needs {decision.next_look} seeds" if decision.next_look else decision.word
    state += f" ({STOPS[decision.stop]})" if decision.stop else ""
    text = f"{claim.id}, before its first look: {state}"
    if decision.look:
        intervals = [_interval(finding, percent) for finding in decision.findings]
        text = (
            f"{claim.id}, look at {decision.look} seeds: {state}; 99%: {some(intervals, 5, '; ')}"
        )
    output.item("Claim", text)


def _interval(finding: Finding, percent: bool) -> str:
    own, scale = finding.interval, 100 if percent and not finding.contrast.ratio else 1
    assert own and own.low is not None and own.high is not None
    return f"{own.estimate * scale:.3g} [{own.low * scale:.3g}, {own.high * scale:.3g}]"
