"""A request, carried out and told on the terminal. The command and `study.run` both end here."""

from collections.abc import Sequence
from contextlib import ExitStack, closing

from study.claims.contrasts import Decision
from study.cli import output
from study.cli.claims import show_decision
from study.cli.command import command_line
from study.cli.edits import Repeats, confirm_redoing, keeps_old_results
from study.cli.failures import FailureLog, again
from study.cli.plan import show_dry_run, show_placement, show_plan
from study.cli.progress import Display, PlanningLines
from study.cli.summary import show_summary
from study.planning.code.snapshot import uninstall_snapshots
from study.planning.jobs import Job
from study.planning.loading import Given
from study.planning.plan import Plan
from study.planning.planner import make_plans
from study.planning.request import Request
from study.running.events import Placement
from study.running.launcher import executor_for, launch
from study.running.replay import replay
from study.running.tracker import Progress
from study.spec.claims import Claim
from study.store.records import Failure, Record
from study.store.table import StudyTable
from study.store.tasks import Task


def carry_out(
    spaces: Sequence[Given], request: Request, words: list[str] | None
) -> tuple[list[Plan], bool]:
    """The plans, and whether all went well. `words` are the command's, if there is one."""
    output.attach()
    with ExitStack() as stack:
        stack.callback(uninstall_snapshots)
        executor = stack.enter_context(executor_for(request))
        plans = make_plans(spaces, request, PlanningLines())
        if request.replay is not None:
            if difference := replay(plans, request.replay, output.say):
                output.problem(difference)
            return plans, difference is None
        if request.dry_run:
            show_dry_run(plans)
            return plans, True
        try:
            with closing(Terminal(request, words)) as terminal:
                return plans, launch(plans, terminal, executor)
        except OSError as error:
            output.problem(f"The launch ends here: {error}. The same command resumes it.")
            return plans, False


class Terminal:
    def __init__(self, request: Request, words: list[str] | None) -> None:
        self._inline, self._words = request.inline, words
        self._results, self._studies = request.results, list[str]()
        self._failures, self._display = FailureLog(words), Display(self._inline)
        self._keep = again(words, "keep_results=True", "--keep-results")
        self._repeats: dict[Plan, Repeats] = {}

    def keeps_old_results(self, plan: Plan) -> bool:
        return keeps_old_results(plan, self._keep, again(self._words, "rerun=True", "--rerun"))

    def planned(self, plan: Plan, jobs: list[Job]) -> None:
        self._failures, self._display = FailureLog(self._words), Display(self._inline)
        self._studies.append(plan.manifest.study)
        show_plan(plan, jobs)
        confirm_redoing(plan, self._keep)
        self._repeats[plan] = Repeats(plan, self._keep)

    def finished(self, plan: Plan, records: list[Record]) -> None:
        self._repeats[plan].hear(records)

    def placed(self, placement: Placement) -> None:
        studies = dict.fromkeys(self._studies)
        watch = command_line("analysis.report", *studies, "--watch", results=self._results)
        show_placement(placement, self._inline, watch)

    def progressed(self, progress: Progress) -> None:
        self._display.show(progress)

    def failed(self, task: Task, failure: Failure) -> None:
        self._failures.add(task, failure)

    def decided(self, plan: Plan, claim: Claim, decision: Decision) -> None:
        show_decision(claim, decision, plan.manifest.shares)

    def noted(self, text: str) -> None:
        output.say(text, style="yellow")

    def ended(self, plan: Plan, table: StudyTable) -> None:
        show_summary(plan, table, self._failures)

    def close(self) -> None:
        self._display.close()
