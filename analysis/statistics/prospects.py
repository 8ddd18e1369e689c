"""What it would take to decide a claim that is inconclusive."""

import math

from analysis.results import Results
from study.design.case import Case
from study.spec.claims import LOOKS
from study.spec.wording import count, duration
from study.stats.contrasts import Finding
from study.stats.sequential import seeds_needed
from study.stats.summary import HUGE


def prospect(case: Case[Results], findings: list[Finding], command: str) -> str:
    unsettled = [own for own in findings if own.word == "inconclusive"]
    contrasts, least = [own.contrast for own in unsettled], case.claim.first_look
    if any(len(own.sums) < 2 for own in unsettled):
        seeds, text = least, f"It needs {least} seeds or more"
    elif any(abs(value) > HUGE**0.75 for own in unsettled for value in own.sums):
        return f"Its values are too large for a forecast. To add seeds: {command}"
    elif (needed := seeds_needed(findings)) == math.inf:
        return (
            "If the means and spreads stay as they are, no number of seeds will decide it. "
            f"To see whether they do: {command}"
        )
    elif needed > LOOKS[-1]:
        seeds = int(float(f"{needed:.2g}"))
        text = f"It may take about {seeds:,} seeds, more than the {LOOKS[-1]} that the rule can use"
    else:
        seeds = next(look for look in LOOKS if look >= max(needed, least))
        text = f"About {seeds} seeds should decide it"
    cost = duration(max(1.0, case.seconds_to(contrasts, seeds)))
    return f"{text}, for about {cost} more in trials.{_other_work(case)} Run: {command}"


def _other_work(case: Case[Results]) -> str:
    """A study that was launched with --only has cells that the command would start too."""
    compared = {id(cell) for cell, _ in case.cells(case.claim.rule)}
    waiting = {
        trial
        for home in filter(None, case.homes.values())
        for cell in home.manifest.cells
        for trial in cell.trials
        if id(cell) not in compared and home.standings[trial].name == "waiting"
    }
    others = f"{count(len(waiting), 'trial')} of other cells"
    return f" Without --only, a launch also runs {others}." if waiting else ""
