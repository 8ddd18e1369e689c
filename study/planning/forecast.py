"""Time and disk that jobs will take, from earlier tasks of the same kind."""

import itertools
from collections import defaultdict, deque
from collections.abc import Iterable

from study.inputs import Cost
from study.planning.tasks import Job
from study.planning.work import Work
from study.store.records import Record

RECENT_PER_KIND = 30
OTHER_TRIALS_READ = 1000
RECORD_BYTES = 2000
SCHEDULING_SECONDS = 0.02


class Forecast:
    def __init__(self, records: Iterable[Record] = ()) -> None:
        self._recent: dict[str, deque[Record]] = defaultdict(lambda: deque(maxlen=RECENT_PER_KIND))
        self._seconds_per_unit: dict[str, float] = {}
        for record in sorted(records, key=lambda record: record.finished):
            self.learn(record)

    def learn(self, record: Record) -> None:
        if record.status == "done" and record.cost_units > 0:
            recent = self._recent[record.cost_kind]
            recent.append(record)
            seconds, units = sum(r.seconds for r in recent), sum(r.cost_units for r in recent)
            self._seconds_per_unit[record.cost_kind] = seconds / units

    def assume(self, kind: str, seconds_per_unit: float) -> None:
        """A rough speed, which stands until a task of that kind has finished."""
        if not self._recent[kind]:
            self._seconds_per_unit[kind] = seconds_per_unit

    def seconds(self, cost: Cost) -> float | None:
        speed = self._seconds_per_unit.get(cost.kind)
        return None if speed is None else speed * cost.units

    def job_seconds(self, job: Job) -> float | None:
        """None if the training's speed is unknown. Unknown evaluations count as nothing."""
        times = [self.seconds(task.cost) for task in job.tasks]
        return None if job.train and times[0] is None else sum(time or 0.0 for time in times)

    def job_bytes(self, job: Job) -> int | None:
        sizes = [self._bytes(task.cost.kind) for task in job.tasks]
        return None if job.train and sizes[0] is None else sum(size or 0 for size in sizes)

    def _bytes(self, kind: str) -> int | None:
        if not self._recent[kind]:
            return None
        checksums = self._recent[kind][-1].checksums.values()
        return RECORD_BYTES + sum(int(checksum.partition("-")[2]) for checksum in checksums)


def forecast_from_store(work: Work) -> Forecast:
    """Learn from the study's own results first, then from a bounded number of others."""
    catalog = work.catalog
    keys = sorted(catalog.attempts, key=lambda key: key.partition("/")[0] not in work.needs)
    newest = [(key, catalog.attempts[key][0]) for key in itertools.islice(keys, OTHER_TRIALS_READ)]
    records = catalog.files.map(lambda pair: catalog.record(*pair), newest)
    return Forecast(record for record in records if record)
