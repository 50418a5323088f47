"""The groups that results list: each attribute's levels, and the cells."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jointfair._core.codes import combine
from jointfair._core.piles import people_in
from jointfair._data.census import Census
from jointfair._data.dataset import Coding
from jointfair._data.labels import fold, means_unknown, to_label
from jointfair._errors import InputError, did_you_mean, option
from jointfair._limits import FEWEST_CLUSTERS, LEAST_COMPARED, MIN_GROUP, SIZEABLE
from jointfair._schema.records import Levels
from jointfair._schema.verdicts import Coverage, Uncovered

_LEAST_REFERENCE = 20  # people; with fewer, the best of several rates is mostly luck


@dataclass(frozen=True)
class Grouping:
    """One table of groups. Every group that has a row is in it, with a score or not."""

    census: Census
    attributes: list[int]
    of_block: np.ndarray  # (census blocks,)
    codes: np.ndarray  # (groups, attributes concerned)

    @classmethod
    def of(cls, census: Census, attributes: list[int]) -> "Grouping":
        return cls(census, attributes, *combine(list(census.levels.T[attributes])))

    def total(self, values: np.ndarray) -> np.ndarray:
        """(groups,) sums of the census blocks' `values`."""
        return np.bincount(self.of_block, values, len(self.codes))

    @cached_property
    def rows(self) -> np.ndarray:
        """Those that are usable."""
        return self.total(self.census.scored).astype(np.int64)

    @cached_property
    def people(self) -> np.ndarray:
        """Clusters, or else rows."""
        return people_in(self.census.scored, self.census.tally, self.of_block)

    @cached_property
    def share(self) -> np.ndarray:
        """Of everyone's weight, scored or not."""
        return self.total(self.census.mass) / self.census.mass.sum()

    @property
    def sizeable(self) -> np.ndarray:
        return self.share >= SIZEABLE * (1 - 1e-9)

    @cached_property
    def unknown(self) -> np.ndarray:
        """Whether any of a group's labels stands for "we do not know"."""
        codings = (self.census.attributes[j] for j in self.attributes)
        return np.any(
            [unknown_levels(c)[codes] for c, codes in zip(codings, self.codes.T, strict=True)],
            axis=0,
        )

    @cached_property
    def labels(self) -> list[Levels]:
        return [self.census.labels(self.attributes, codes) for codes in self.codes.tolist()]

    def find(self, codes: np.ndarray) -> np.ndarray:
        """The group that has each row of `codes` (n, attributes concerned), or -1."""
        if np.array_equal(codes, self.codes):
            return np.arange(len(codes))
        if np.array_equal(codes, self.codes[self.of_block]):
            return self.of_block.astype(np.int64)
        number = combine(list(np.vstack([self.codes, codes]).T), limit=None)[0]
        known = np.full(number.max() + 1, -1)
        known[number[: len(self.codes)]] = np.arange(len(self.codes))
        return known[number[len(self.codes) :]]

    def references(self, named: Mapping[int, int], usable: np.ndarray) -> np.ndarray:
        """The groups that may serve as the reference: the one `named`, or the sizeable known ones.

        `named` maps some attributes to a level's code, and only groups that agree with it qualify.
        """
        fixed = [(k, named[j]) for k, j in enumerate(self.attributes) if j in named]
        eligible = usable & np.all([self.codes[:, k] == code for k, code in fixed], axis=0)
        if len(fixed) == len(self.attributes):
            return np.flatnonzero(eligible)
        eligible = eligible & ~self.unknown
        if (large := eligible & self.sizeable & (self.people >= _LEAST_REFERENCE)).any():
            return np.flatnonzero(large)
        largest = eligible & (self.people == self.people[eligible].max(initial=0))
        return np.flatnonzero(largest)[: round(1 / SIZEABLE)]  # as many as could be sizeable


def groupings_of(census: Census) -> list[Grouping]:
    """Each attribute's levels, then the cells if there are several attributes."""
    everything = list(range(len(census.attributes)))
    tables = [[j] for j in everything] + [everything] * (len(everything) > 1)
    return [Grouping.of(census, attributes) for attributes in tables]


def unknown_levels(coding: Coding) -> np.ndarray:
    """(levels,) whether the label is a word for unknown."""
    return np.array([means_unknown(label) for label in coding.labels])


def named_references(groupings: list[Grouping], reference: Mapping[str, str]) -> dict[int, int]:
    """The `reference` setting as {attribute's position: level's code}."""
    codings, named = groupings[0].census.attributes, {}
    for name, wanted in reference.items():
        j = [coding.name for coding in codings].index(name)
        levels, labels = groupings[j], codings[j].labels
        codes = [code for code, label in enumerate(labels) if fold(label) == fold(to_label(wanted))]
        if not codes:
            raise InputError(
                f"{option('reference')} names {wanted!r}, which is no level of {name!r}."
                f"{did_you_mean(wanted, labels)} It has {', '.join(map(repr, labels[:12]))}."
            )
        if levels.people[levels.codes[:, 0] == codes[0]].sum() < MIN_GROUP:
            raise InputError(
                f"{option('reference')} names {wanted!r}, but under {MIN_GROUP} people with a "
                f"score have that {name!r}. Choose a larger group."
            )
        named[j] = codes[0]
    return named


def coverage_of(
    groupings: list[Grouping], compared: np.ndarray, uncompared: list[str], elsewhere: float = 0.0
) -> Coverage:
    """`compared` is each census block's weight that was compared. `elsewhere` is in no block."""
    mass = groupings[0].census.mass
    share, thin = float(compared.sum() / (mass.sum() + elsewhere)), []
    for grouping in groupings:
        part = grouping.total(compared) / np.maximum(grouping.total(mass), 1e-300)
        for g in np.flatnonzero(grouping.sizeable & (part <= 0.5)):
            thin.append(Uncovered(grouping.labels[g], float(part[g])))
    enough = share >= LEAST_COMPARED - 1e-9 and not thin and not uncompared
    census, few = groupings[0].census, None
    if census.tally is not None and (worth := census.effective_clusters) < FEWEST_CLUSTERS:
        enough, few = False, round(worth)
    return Coverage(min(share, 1.0), tuple(thin), tuple(uncompared), enough, few_clusters=few)
