"""What the store holds, as of one listing: which attempt counts, and what is damaged."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from study.spec.selection import History, Selection
from study.spec.space import score_names
from study.store.files import Files
from study.store.keys import TaskKey
from study.store.layout import TRIALS
from study.store.manifest import Cell, Manifest, StageTrials
from study.store.parquet import add_folds, add_resamples, history_from_bytes
from study.store.records import (
    ATTEMPT_FILE,
    FOLDS,
    METRICS,
    RECORD,
    RECORD_JSON,
    WEIGHTS,
    Record,
    attachment_suffix,
    attempt_number,
    checksum,
    with_version,
)


class Catalog:
    """The records of every trial, or of one trial and its evaluations, of any version."""

    def __init__(self, files: Files, trial: str | None = None) -> None:
        self.files = files
        self.paths = files.paths(f"{TRIALS}/{trial}" if trial else TRIALS)
        self.attempts: dict[TaskKey, list[str]] = {}
        """Each key's committed attempts, the newest first."""
        self.damaged: dict[TaskKey, str] = {}
        """The path of a damaged file that was met, by key."""
        self._records: dict[tuple[str, str], Record | None] = {}
        self._metrics: dict[tuple[str, str], bytes | None] = {}
        self._picked: dict[tuple[str, str], int | None] = {}
        self._accepts: Callable[[Record], bool] = lambda record: True
        self._newest: dict[str, Record] = {}
        """The results that no further attempt had followed when they were found."""
        self._has_looked_again = False
        self._take_in(self.paths)

    def renewed(self) -> "Catalog":
        """Listed anew, if trials may have run. Attempts never change, so none is read again."""
        if not self._has_looked_again:
            return self
        fresh = Catalog(self.files)
        fresh._records, fresh._metrics = self._records, self._metrics
        return fresh

    def of(self, manifest: Manifest) -> "Catalog":
        """The catalog as that study sees it. What has been read is shared."""
        return self.accepting(manifest.accepted.accepts)

    def accepting(self, accepts: Callable[[Record], bool]) -> "Catalog":
        view = copy.copy(self)
        view._accepts, view._newest = accepts, {}
        return view

    def counts(self, record: Record) -> bool:
        """Whether the record is accepted, and so is the attempt of its stage."""
        if not (accepted := self._accepts(record)) or not (start := record.stage):
            return accepted
        stage = self.record(start.trial, start.attempt)
        return self.counts(stage) if stage else record.is_old

    def attempts_at(self, key: str) -> Sequence[str]:
        return self.attempts.get(TaskKey(key), ())

    def every(self, key: str) -> list[Record]:
        """A task's sound records, whether they count or not, the newest first."""
        return [r for attempt in self.attempts_at(key) if (r := self.record(key, attempt))]

    def is_outdated(self, key: str) -> bool:
        """It has attempts, and none of them counts."""
        return bool(records := self.every(key)) and not any(map(self.counts, records))

    def has(self, name: str) -> bool:
        key, _, attempt = name.rpartition("/")
        return attempt in self.attempts_at(key)

    def look_again(self, trial: str, made: Iterable[Record] = ()) -> None:
        """List one trial anew. `made` has the failures that a full disk kept from being stored."""
        self._has_looked_again = True
        self._take_in(self.files.paths(f"{TRIALS}/{trial}"))
        for record in made:
            self._records[record.key, record.attempt] = record
            self._take_in([record.path(RECORD)])

    def _take_in(self, paths: Iterable[str]) -> None:
        for path in paths:
            folder, _, name = path.rpartition("/")
            if (
                name.endswith(RECORD)
                and (match := ATTEMPT_FILE.fullmatch(name))
                and match[2] == RECORD
            ):
                attempts = self.attempts.setdefault(TaskKey(folder.removeprefix(f"{TRIALS}/")), [])
                if match[1] not in attempts:
                    attempts.append(match[1])
                    attempts.sort(
                        key=lambda attempt: (attempt_number(attempt), attempt), reverse=True
                    )

    def leftovers(self, key: str) -> list[str]:
        """The files of attempts that were killed."""
        found = (ATTEMPT_FILE.fullmatch(p.removeprefix(f"{TRIALS}/{key}/")) for p in self.paths)
        return [f"{TRIALS}/{key}/{m[0]}" for m in found if m and m[1] not in self.attempts_at(key)]

    def record(self, key: str, attempt: str) -> Record | None:
        if (key, attempt) not in self._records:
            path = f"{TRIALS}/{key}/{attempt}.{RECORD}"
            record = self.files.parsed(path, RECORD_JSON)
            if record is None or (record.key, record.attempt) != (key, attempt):
                record = None
                if self.has(f"{key}/{attempt}"):
                    self.damaged[TaskKey(key)] = path
            self._records[key, attempt] = record and with_version(record)
        return self._records[key, attempt]

    def result(self, key: str, selection: Selection) -> Record | None:
        if (record := self._newest.get(key)) and record.attempt == self.attempts[record.key][0]:
            return record
        record = self._if_whole(next(self._results(key, selection), None))
        if record and not record.for_weights:
            self._newest[key] = record
        return record

    def stages(
        self, cell: Cell, seed: int, record: Record | None
    ) -> Iterator[tuple[StageTrials, Record]]:
        """The very attempts that a trial started from, where they are whole. The nearest first."""
        for stage in cell.stages:
            trial, start = cell.trial(seed, stage), record and record.start
            record = self._if_whole(self.record(trial, start.attempt) if start else None)
            if record := record or self.result(trial, stage.selection):
                yield stage, record

    def cut_short(self, key: str) -> Record | None:
        """The attempt that a search stopped early."""
        stopped = (record for record in self._counting(key) if record.status == "stopped")
        return self._if_whole(next(stopped, None))

    def score(self, trained: Record, evaluation: str, selection: Selection) -> Record | None:
        """An evaluation's result, if it scored the very weights that `trained` kept."""
        weights = trained.checksums.get(WEIGHTS)
        records = self._results(TaskKey.of(trained.key, evaluation), selection)
        return self._if_whole(
            next((r for r in records if r.start and r.start.checksum == weights), None)
        )

    def failed(self, key: str) -> Record | None:
        """The newest attempt that counts, if it failed."""
        record = next(self._counting(key), None)
        return record if record and record.failure else None

    def _counting(self, key: str) -> Iterator[Record]:
        """The records that count, back to a damaged one: no older one stands in for that."""
        for attempt in self.attempts_at(key):
            if (record := self.record(key, attempt)) is None:
                return
            if self.counts(record):
                yield record

    def _results(self, key: str, selection: Selection) -> Iterator[Record]:
        for record in self._counting(key):
            for_another_rule = record.for_weights and record.selection != selection
            if record.status in ("done", "diverged") and not for_another_rule:
                yield record

    def _if_whole(self, record: Record | None) -> Record | None:
        return record if record and self.stored_metrics(record) is not None else None

    def read(self, record: Record, suffix: str) -> bytes | None:
        """One of an attempt's files, if it is there and intact."""
        try:
            content = self.files.read(record.path(suffix))
        except FileNotFoundError:
            if suffix == WEIGHTS:
                return None
            content = b""
        if checksum(content) != record.checksums.get(suffix):
            self.damaged[record.key] = record.path(suffix)
            return None
        return content

    def history(self, record: Record, folded: bool = False) -> History:
        """If `folded`, numbers carry the folds or the resamples that were stored for them."""
        stored, resamples = self.stored_metrics(record), attachment_suffix("resamples")
        history = {} if stored is None else history_from_bytes(stored)
        if folded and history and FOLDS in record.checksums:
            add_folds(history, self.read(record, FOLDS))
        if folded and resamples in record.checksums and (drawn := self.read(record, resamples)):
            add_resamples(history.get(record.selected_epoch or 0, {}), drawn)
        return history

    def selected_epoch(self, record: Record, selection: Selection) -> int | None:
        if record.status != "done":
            return None
        may_lack = record.lacks_metric or (record.is_old and selection.metrics)
        if record.selection == selection and not may_lack:
            return record.selected_epoch
        if (asked := (record.name, repr(selection))) not in self._picked:
            history = self.history(record)
            self._picked[asked] = None if selection.lacks(history) else selection.pick(history)
        return self._picked[asked]

    def scores(
        self,
        trained: Record,
        evaluations: Mapping[str, str],
        selection: Selection,
        folded: bool = False,
    ) -> dict[str, float]:
        """The evaluations' numbers, by the names that they have in a table."""
        if not evaluations or (epoch := self.selected_epoch(trained, selection)) is None:
            return {}
        reported, scores = self.history(trained)[epoch], {}
        for name, evaluation in evaluations.items():
            record = self.score(trained, evaluation, selection)
            parts = (self.history(record, folded) if record else {}).get(epoch, {})
            for metric, value in score_names(name, parts).items():
                scores[f"{metric} (evaluation)" if metric in reported else metric] = value
        return scores

    def at_selected_epoch(
        self, trained: Record, evaluations: Mapping[str, str], selection: Selection
    ) -> dict[str, float]:
        epoch = self.selected_epoch(trained, selection)
        reported = {} if epoch is None else self.history(trained, folded=True)[epoch]
        return reported | self.scores(trained, evaluations, selection, folded=True)

    def weights(self, record: Record, selection: Selection) -> bytes | None:
        """The weights of the epoch that the rule picks, if those are the ones that were kept."""
        if record.weights_epoch != self.selected_epoch(record, selection):
            return None
        return self.read(record, WEIGHTS)

    def prefetch(self, trials: Mapping[str, Selection]) -> None:
        """Read the records at once: on object storage, one after another would take minutes."""
        if self.files.folder:
            return
        rules = [(key, trials.get(key.trial)) for key in self.attempts]
        self.files.map(lambda rule: rule[1] and self.result(rule[0], rule[1]), rules)

    def stored_metrics(self, record: Record) -> bytes | None:
        if (record.key, record.attempt) not in self._metrics:
            self._metrics[record.key, record.attempt] = self.read(record, METRICS)
        return self._metrics[record.key, record.attempt]
