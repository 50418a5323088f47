"""What every feature reads its table as: numbers and integer codes, each column in a role."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

import numpy as np

from jointfair._core.piles import Piles
from jointfair._core.sorting import gather
from jointfair._schema.source import DataSource
from jointfair._settings.fields import Settings

MISSING_LABEL = "(missing)"
ARRAY_SCORE = "score"  # the name of a score that came as an array


@dataclass(frozen=True)
class Coding:
    """How one column became integer codes.

    The levels are in display order, which depends on neither row order nor container.
    """

    name: str
    labels: tuple[str, ...]  # code -> label; unique
    missing: int | None = None  # the code of the rows that have no value
    cuts: tuple[float, ...] | None = None  # where a numeric column was cut into bands
    merged: dict[str, tuple[str, ...]] = field(default_factory=dict)  # label -> its spellings
    verbatim: bool = False  # labels are the values as written, so 1.1 is not 1.10


@dataclass(frozen=True)
class Categorical:
    coding: Coding
    codes: np.ndarray  # (entries,) small integers; -1 for a level that a stored coding lacks

    @property
    def name(self) -> str:
        return self.coding.name

    def __getitem__(self, chosen: np.ndarray) -> "Categorical":
        return Categorical(self.coding, self.codes[chosen])


@dataclass(frozen=True)
class Numeric:
    name: str
    values: np.ndarray  # (entries,) float64; NaN where missing

    def __getitem__(self, chosen: np.ndarray) -> "Numeric":
        return Numeric(self.name, self.values[chosen])


@dataclass(frozen=True)
class Roles:
    """Which of a table's columns to read, and as what."""

    scores: Sequence[str] = ()
    attributes: Sequence[str] = ()
    controls: Sequence[str] = ()
    covariates: Sequence[str] = ()  # taken as they are: numbers need no bands
    by: str | None = None
    outcome: str | None = None
    weight: str | None = None
    count: str | None = None
    cluster: str | Literal[False] | None = False  # None asks for a look at the other columns
    takes_cluster: bool = True

    @classmethod
    def of(cls, settings: Settings) -> "Roles":
        """From the settings that have the usual names."""
        given: dict[str, Any] = vars(settings)
        names = ("by", "outcome", "weight", "count", "cluster")
        return cls(
            [given["score"]] if isinstance(given["score"], str) else given["score"],
            given["sensitive"],
            given.get("control", ()),
            **{name: given[name] for name in names if name in given},
        )

    @property
    def categorical(self) -> list[str]:
        return [*self.attributes, *self.controls, *_given(self.by)]

    @property
    def numeric(self) -> list[str]:
        return [*self.scores, *_given(self.outcome, self.weight, self.count)]

    @property
    def names(self) -> list[str]:
        return [*self.numeric, *self.categorical, *self.covariates, *_given(self.cluster or None)]


@dataclass(frozen=True)
class Dataset:
    """Validated columns, all of one length. They may share the caller's memory: never write.

    An entry is one row, unless `count` is set: then it stands for that many rows, which share its
    score and codes.
    """

    scores: dict[str, np.ndarray]  # float64; NaN where missing, otherwise finite
    attributes: tuple[Categorical, ...] = ()
    controls: tuple[Categorical, ...] = ()
    covariates: tuple[Categorical | Numeric, ...] = ()
    by: Categorical | None = None
    outcome: np.ndarray | None = None  # float64; NaN where unknown
    weight: np.ndarray | None = None  # float64, >= 0: the entry's total weight
    count: np.ndarray | None = None  # int64
    square: np.ndarray | None = None  # the entry's sum of squared weights, given both of the above
    identity: np.ndarray | None = None  # a hash of the entry's cluster
    piles: Piles | None = None  # in a summary, what is left of that
    tally: np.ndarray | None = None  # and (entries, 4) the entry's part of its block's `Tally`
    kept: np.ndarray | None = None  # (entries,) their rows in the table, if filters removed some
    source: DataSource = field(default_factory=DataSource)
    rounding: float | None = None  # a summary's bound on the root mean squared change in scores

    @property
    def score(self) -> np.ndarray:
        """The scores, where there is one column of them."""
        (values,) = self.scores.values()
        return values

    @property
    def grouping(self) -> tuple[Categorical, ...]:
        """The columns that make a block: the controls, then the attributes."""
        return self.controls + self.attributes

    @property
    def usable(self) -> np.ndarray:
        """The entries that have a score and some weight."""
        scored: np.ndarray = ~np.isnan(self.score)
        return scored if self.weight is None else scored & (self.weight > 0)

    def with_score(self, name: str, values: np.ndarray | None = None) -> "Dataset":
        """The same people with one score: one of theirs, or new values."""
        return replace(self, scores={name: self.scores[name] if values is None else values})

    def take(self, chosen: np.ndarray) -> "Dataset":
        """Some of the entries, under the same codings."""
        return replace(
            self,
            scores={name: _rows(column, chosen) for name, column in self.scores.items()},
            attributes=tuple(column[chosen] for column in self.attributes),
            controls=tuple(column[chosen] for column in self.controls),
            covariates=tuple(column[chosen] for column in self.covariates),
            by=_take(self.by, chosen),
            outcome=_take(self.outcome, chosen),
            weight=_take(self.weight, chosen),
            count=_take(self.count, chosen),
            kept=_take(self.kept, chosen),
            identity=_take(self.identity, chosen),
            tally=_take(self.tally, chosen),
            piles=_take(self.piles, chosen),
            square=_take(self.square, chosen),
        )


_Column = TypeVar("_Column", np.ndarray, Categorical, Piles)


def _take(column: _Column | None, chosen: np.ndarray) -> _Column | None:
    if isinstance(column, np.ndarray):
        return _rows(column, chosen)
    return None if column is None else column[chosen]


def _rows(values: np.ndarray, chosen: np.ndarray | slice) -> np.ndarray:
    by_number = isinstance(chosen, np.ndarray) and chosen.dtype != bool
    return gather(values, np.asarray(chosen)) if by_number else values[chosen]


def _given(*names: str | None) -> list[str]:
    return [name for name in names if name is not None]
