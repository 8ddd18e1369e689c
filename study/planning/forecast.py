"""The speed and size of each kind of task, from the records of earlier ones."""

from collections import defaultdict, deque
from collections.abc import Iterable

from study.planning.jobs import Job
from study.planning.plan import Plan
from study.spec.plannable import Cost
from study.store.records import Record

RECENT_PER_KIND = 50
RECORDS_READ = 1000
SCHEDULING_SECONDS = 0.02


class Forecast:
    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.recent: dict[str, deque[Record]] = defaultdict(lambda: deque(maxlen=RECENT_PER_KIND))
        self._seconds_per_unit: dict[str, float] = {}
        for record in sorted(records, key=lambda record: record.finished):
            self.learn(record)

    def learn(self, record: Record) -> None:
        if record.status != "done" or record.cost_units <= 0:
            return
        recent = self.recent[record.cost_kind]
        if recent and (recent[-1].device, recent[-1].threads) != (record.device, record.threads):
            recent.clear()  # Times from other hardware say nothing of this.
        recent.append(record)
        seconds, units = sum(r.seconds for r in recent), sum(r.cost_units for r in recent)
        self._seconds_per_unit[record.cost_kind] = seconds / units

    def assume(self, kind: str, seconds_per_unit: float) -> None:
        """A rough speed, which stands until a task of that kind has finished."""
        if not self.recent[kind]:
            self._seconds_per_unit[kind] = seconds_per_unit

    def seconds(self, cost: Cost) -> float | None:
        speed = self._seconds_per_unit.get(cost.kind)
        return None if speed is None else speed * cost.units

    def job_seconds(self, job: Job) -> float:
        """Tasks of an unknown kind count as nothing."""
        return sum(self.seconds(call.cost) or 0.0 for _, call in job.steps)


def forecast_from_store(plans: list[Plan]) -> Forecast:
    """Learn from a bounded number of records, the studies' own first."""
    catalog, trials = plans[0].states.catalog, {trial for plan in plans for trial in plan.graph}
    keys = sorted(catalog.attempts, key=lambda key: key.trial not in trials)
    newest = [(key, catalog.attempts[key][0]) for key in keys[:RECORDS_READ]]
    return Forecast(filter(None, catalog.files.map(lambda pair: catalog.record(*pair), newest)))
