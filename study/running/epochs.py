"""Numbering a program's reports, through its phases and its interruptions."""

import math

from study.spec.command import EPOCH
from study.spec.errors import require
from study.spec.selection import History

Row = dict[str, float]
"""A report's metrics, with its `epoch` if it has one."""


class Epochs:
    def __init__(self, awaits_epoch: bool = False) -> None:
        """With `awaits_epoch`, a row that has no epoch never moves it."""
        self.history: History = {}
        self.numbers: dict[int, int] = {}
        """The program's own number for each epoch that it numbered."""
        self._awaits_epoch, self._epoch = awaits_epoch, 0
        self._early: Row = {}
        self._is_starting = True
        self._is_complete = self._may_change = False

    def add(self, row: Row, is_whole: bool = False) -> None:
        """A row that `is_whole` is an epoch by itself, unless it says which it belongs to."""
        metrics = {name: value for name, value in row.items() if name != EPOCH}
        if EPOCH in row:
            require(math.isfinite(row[EPOCH]), "An epoch", "a finite number", row[EPOCH])
            self._move_to(math.ceil(row[EPOCH]))
            metrics, self._early = self._early | metrics, {}
        elif self._awaits_epoch:
            self._may_change = True
            if self._is_starting:
                self._early |= metrics
                return
        elif metrics and self._ends_epoch(metrics, is_whole):
            self._epoch += 1
        if metrics:
            known = self.history.setdefault(self._epoch, {})
            self._may_change |= any(
                known.get(name, value) != value for name, value in metrics.items()
            )
            self._is_complete = is_whole
            known.update(metrics)

    @property
    def can_go_on(self) -> bool:
        """Without the program's own numbers, going on looks just like starting again."""
        return bool(self.numbers or not self.history)

    def restart(self) -> None:
        """The program is started anew. Its next epoch tells from where it goes on."""
        self._is_starting = True

    def settled(self, has_ended: bool) -> History:
        """The history, less an open epoch that may be a running mean: early stopping judges it."""
        if has_ended and self._early:
            epoch = max(self.history, default=1)
            return self.history | {epoch: self.history.get(epoch, {}) | self._early}
        is_open = self._may_change and not has_ended
        return {n: row for n, row in self.history.items() if not (is_open and n == self._epoch)}

    def _ends_epoch(self, metrics: Row, is_whole: bool) -> bool:
        if not (self.history or self.numbers):
            return True
        known = self.history.get(self._epoch, {})
        return (is_whole and self._is_complete) or not known.keys().isdisjoint(metrics)

    def _move_to(self, number: int) -> None:
        if not self.numbers:
            # What came before the first epoch, such as the program's settings, joins it.
            for row in self.history.values():
                self._early = self._early | row
            self.history, self._epoch = {}, number
        else:
            last_epoch, last_number = next(reversed(self.numbers.items()))
            if number >= last_number:
                self._epoch = last_epoch + number - last_number
            elif not self._is_starting:
                self._epoch += 1
            if self._is_starting and number <= last_number:
                self._go_back_to(number)
        self.numbers[self._epoch], self._is_starting = number, False

    def _go_back_to(self, number: int) -> None:
        first_epoch, first_number = next(iter(self.numbers.items()))
        if number <= first_number:
            self._epoch = first_epoch + number - first_number
        else:
            epoch = max(epoch for epoch, earlier in self.numbers.items() if earlier <= number)
            self._epoch = epoch + number - self.numbers[epoch]
        self.history = {n: row for n, row in self.history.items() if n <= self._epoch}
        self.numbers = {n: earlier for n, earlier in self.numbers.items() if n < self._epoch}
