"""Whose scores the figures come from, and what is measured of them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from jointfair._core.codes import combine
from jointfair._core.sample import Sample
from jointfair._data.cohort import Cohort
from jointfair._data.dataset import Dataset
from jointfair._errors import InputError, option
from jointfair._groups.groupings import Grouping
from jointfair._groups.rates import cutoff_of
from jointfair._impact import vacuous
from jointfair._impact.factors import factors_of
from jointfair._impact.records import Rate
from jointfair._impact.rows import PILES, Rows
from jointfair._impact.settings import ImpactSettings
from jointfair._inference.means import Sums
from jointfair._inference.sample_sums import rate_sums, score_sums
from jointfair._limits import MIN_GROUP


def measured(dataset: Dataset, settings: ImpactSettings) -> tuple[Dataset, Cohort, Rate | None]:
    """If a rate is what is compared, the score becomes 1 where it is favourable and 0 elsewhere."""
    min_cell, below, rate = int(not settings.proxy), settings.lower_is_better, None
    score = dataset.score if dataset.usable.all() else dataset.score[dataset.usable]
    low, high = (float(score.min()), float(score.max())) if len(score) else (0.0, 0.0)
    decision = (low, high) in ((0, 0), (0, 1), (1, 1)) or (low < high and not settings.relative)
    decision = decision and bool(((score == low) | (score == high)).all())
    if settings.threshold is not None:
        vacuous.check_threshold(settings, low, high)
        rate = Rate("threshold", settings.threshold, below)
    elif decision and len(score) and settings.relative:
        raise InputError(
            f"{option('relative')} is for amounts, but {settings.score!r} is a decision of 0 or 1. "
            "Leave it out: rates come with ratios."
        )
    elif decision:
        values = (low, high) if low < high else (0.0, 1.0)
        rate = Rate("selection", values[0] / 2 + values[1] / 2, below, values=values)
    elif settings.preset:
        sample = Cohort.of(dataset, min_cell).everyone
        cutoff = cutoff_of(sample, None, below, settings.min_shown)
        rate = Rate("median", cutoff.value, below, cutoff.inclusive)
    elif low < 0 and (settings.relative or settings.min_ratio):
        raise InputError(
            f"{option('relative' if settings.relative else 'min_ratio')} needs ratios, but "
            f"{settings.score!r} has negative values. Use {option('max_difference')} without it, "
            f"or compare rates with a {option('threshold')}."
        )
    vacuous.check_limit(settings, rate is not None)
    if rate is not None:
        beyond = dataset.score < rate.cutoff if below else dataset.score > rate.cutoff
        beyond |= rate.inclusive & (dataset.score == rate.cutoff)
        dataset = dataset.with_score(
            settings.score, np.where(np.isnan(dataset.score), np.nan, beyond)
        )
        vacuous.check_factors(dataset, settings)
    cohort = Cohort.of(dataset, min_cell)
    if cohort.everyone.people.sum() < max(2 * MIN_GROUP, settings.min_shown):
        raise InputError(
            f"Only {cohort.everyone.people.sum():,} people have a score, too few to compare groups "
            f"and keep to {option('min_shown')}. If a row stands for several people, name that "
            f"column as {option('count')}."
        )
    return dataset, cohort, rate


@dataclass(frozen=True)
class People:
    """Raw and adjusted figures use the same rows, or together they would give the others away."""

    dataset: Dataset
    cohort: Cohort
    sample: Sample  # what `min_shown` lets figures come from
    least: int
    rate: bool

    @cached_property
    def sums(self) -> Sums:
        """Of the sample's blocks."""
        return rate_sums(self.sample, 0.5) if self.rate else score_sums(self.sample)

    @cached_property
    def block(self) -> np.ndarray:
        """(entries,) each one's block in the sample, or −1."""
        census = self.cohort.census
        return np.where(census.usable, self.sample.position.astype(np.int32)[census.block], -1)

    def groups(self, grouping: Grouping) -> tuple[np.ndarray, int]:
        """Each block's group, and their number. Pools of small cells come after the listed ones."""
        levels, listed = self.sample.levels[:, grouping.attributes], len(grouping.codes)
        group = grouping.find(levels)
        if (pooled := group < 0).any():
            group[pooled] = listed + combine(list(levels[pooled].T))[0]
        return group, max(listed, int(group.max()) + 1)

    def used(self, grouping: Grouping) -> np.ndarray:
        """(listed groups,) rows that the figures rest on. A proxy's blocks each split one."""
        census, sample = grouping.census, self.sample
        position = sample.position.repeat(len(census.codes) // len(sample.position))
        observed = {column.name for column in self.dataset.attributes}
        own = [j for j in grouping.attributes if census.attributes[j].name in observed]
        same = (sample.levels[position][:, own] == census.levels[:, own]).all(axis=1)
        return grouping.total(census.scored * (same & (position >= 0)))

    def rows(self, settings: ImpactSettings) -> Rows:
        """For a regression on the factors."""
        dataset, census, used = self.dataset, self.cohort.census, self.block >= 0
        entries: np.ndarray | slice = slice(None) if used.all() else used
        count = np.broadcast_to(1.0, len(used)) if dataset.count is None else dataset.count * 1.0
        weight = square = count
        if dataset.weight is not None:
            unit = dataset.weight[entries].sum() / count[entries].sum()
            weight = dataset.weight / unit
            square = weight**2 if dataset.square is None else dataset.square / unit**2
        pile = identity = None
        if census.clusters is not None and (identity := dataset.identity) is not None:
            few = census.clusters <= PILES
            pile = (
                np.unique(identity[entries], return_inverse=True)[1] if few else identity[entries]
            )
            pile, own = np.zeros(len(used), np.int32), pile % PILES
            pile[entries] = own

        def people(chosen: np.ndarray) -> float:
            if identity is not None:
                return pl.Series(identity[entries][chosen]).n_unique()
            return float(chosen.sum() if dataset.count is None else count[entries][chosen].sum())

        rate = float(self.sample.share @ self.sample.means + self.sample.center)
        cases = float(self.sample.people.sum()) * (min(rate, 1 - rate) if self.rate else 1)
        by_name = {column.name: column for column in dataset.covariates}
        columns = [by_name[name] for name in settings.adjust]
        size = None if settings.linear else max(cases, 0)
        factors = factors_of(columns, entries, size, people, self.least)
        return Rows(factors, self.block, self._scores(), weight, square, pile)

    def _scores(self) -> np.ndarray:
        """(entries,) as the sample has them, with any that it blurs."""
        score, sample, census = self.dataset.score, self.sample, self.cohort.census
        if sample.values is self.cohort.everyone.values:
            return score
        usable, score = np.flatnonzero(census.usable), score.copy()
        order = usable[np.lexsort([score[usable], census.block[usable]])]
        score[order] = sample.values[np.argsort(sample.block, kind="stable")]
        return score

    def with_proxy_at(self, position: int) -> "People":
        """With a column among the levels for an attribute that no block has."""
        observed = self.sample.levels[:, : len(self.dataset.attributes)]
        levels = np.insert(observed, position, 0, axis=1)
        return replace(self, sample=replace(self.sample, levels=levels))
