"""Columns in memory as a `Dataset`: each parsed or coded as its role asks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import call
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from jointfair._data.clusters import no_identifier, with_identity
from jointfair._data.coding import code_column, code_numbers, holds_numbers, marks_of, recode
from jointfair._data.dataset import Categorical, Coding, Dataset, Numeric, Roles
from jointfair._data.numbers import (
    BINNED,
    COUNT,
    FACTOR,
    OUTCOME,
    SCORE,
    WEIGHT,
    span_of,
    to_numbers,
    to_weights,
    unit_weights,
)
from jointfair._data.sentinels import refuse_sentinels
from jointfair._errors import InputError
from jointfair._io.engines import collect
from jointfair._io.source import Declared, Origin
from jointfair._limits import MAX_UNBINNED
from jointfair._settings.checks import Bins
from jointfair._threads import run_batches

_THREADED_ROWS = 500_000  # below this, threads cost more than they save


@dataclass(frozen=True)
class Parser:
    roles: Roles
    bins: Mapping[str, Bins]
    origin: Origin
    codings: Sequence[Coding] = ()  # stored ones, to use again
    declared: Mapping[str, Declared] = field(default_factory=dict)
    doubted: frozenset[str] = frozenset()  # columns in which a number could be a code for missing
    threshold: float | None = None

    def dataset(self, numbers: Mapping[str, pl.Series], groups: Mapping[str, pl.Series]) -> Dataset:
        """Long columns are worked on side by side."""
        roles = self.roles
        grouped = [*roles.categorical, *roles.covariates]
        count = None if roles.count is None else self._number(numbers[roles.count]).astype(np.int64)
        jobs: list[Callable[[], Any]] = [partial(self._number, numbers[n]) for n in roles.numeric]
        jobs += [partial(self._group, groups[name], count) for name in grouped]
        if max(map(len, [*numbers.values(), *groups.values()])) >= _THREADED_ROWS:
            done = run_batches(call, jobs, "Reading")
        else:
            done = list(map(call, jobs))
        parsed: dict[str | None, Any] = dict(zip(roles.numeric, done, strict=False))
        coded: dict[str | None, Any] = dict(zip(grouped, done[len(parsed) :], strict=True))
        weight, square = parsed.get(roles.weight), None
        if weight is not None:
            weight = unit_weights(weight)
        if weight is not None and count is not None:
            weight, square = weight * count, weight**2 * count
        dataset = Dataset(
            scores={name: parsed[name] for name in roles.scores},
            attributes=tuple(coded[name] for name in roles.attributes),
            controls=tuple(coded[name] for name in roles.controls),
            covariates=tuple(coded[name] for name in roles.covariates),
            by=coded.get(roles.by),
            outcome=parsed.get(roles.outcome),
            weight=weight,
            count=count,
            square=square,
            identity=self._identity(groups[roles.cluster]) if roles.cluster else None,
        )
        if count is not None and not count.any():
            raise InputError(f"Every count in {roles.count!r} is 0, so there is nobody to audit.")
        return dataset if count is None or count.all() else dataset.take(count > 0)

    def _identity(self, column: pl.Series) -> np.ndarray:
        frame = with_identity(nw.from_native(column.to_frame("x").lazy()), "x", "identity")
        identity = collect(frame.select("identity")).to_series()
        if identity.has_nulls():
            raise no_identifier(column.name, identity.null_count())
        return identity.to_numpy()

    def _number(self, column: pl.Series) -> np.ndarray:
        if column.name in (self.roles.weight, self.roles.count):
            return to_weights(
                column, self.origin, COUNT if column.name == self.roles.count else WEIGHT
            )
        if column.name == self.roles.outcome:
            return self._quantity(column, OUTCOME)
        return self._quantity(column, SCORE, () if self.threshold is None else (self.threshold,))

    def _group(self, column: pl.Series, rows: np.ndarray | None) -> Categorical | Numeric:
        name, bins = column.name, self.bins.get(column.name)
        for stored in (coding for coding in self.codings if coding.name == name):
            if stored.cuts is not None:
                column = pl.Series(name, self._quantity(column, BINNED, stored.cuts))
            return Categorical(stored, recode(stored, column, self.origin))
        if isinstance(bins, int | tuple):
            return code_numbers(name, self._quantity(column, BINNED, marks_of(bins)), bins, rows)
        order = self.declared.get(name, Declared()).order
        if name in self.roles.covariates and bins is None and self._is_quantity(column):
            return Numeric(name, self._quantity(column, FACTOR))
        return code_column(column, bins, self.origin, rows, order=order, many=name == self.roles.by)

    def _is_quantity(self, column: pl.Series) -> bool:
        """Many numbers and a few stray words are one too, so that the refusal names the words."""
        if holds_numbers(column, self.origin):
            return True
        texts = column.unique().cast(pl.String).drop_nulls()
        numbers = texts.filter(texts.str.contains(r"^\s*-?[0-9][0-9.,]*\s*$"))
        mostly = len(numbers) > max(MAX_UNBINNED, 0.9 * len(texts))
        return mostly and holds_numbers(numbers, self.origin)

    def _quantity(self, column: pl.Series, role: str, marks: Sequence[float] = ()) -> np.ndarray:
        name, values = column.name, to_numbers(column, self.origin, role, marks)
        if name in self.doubted:
            frame = nw.from_native(pl.Series("x", values).to_frame().lazy().drop_nans())
            refuse_sentinels(frame, "x", name, span_of(values), self.declared[name].labels)
        return values
