"""The blocks of a table, apart from any score."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jointfair._core.codes import combine


@dataclass(frozen=True)
class Design:
    """A block is one cell within one control stratum. Blocks are in lexical order."""

    stratum: np.ndarray  # (blocks,) 0, 1, 2, ... ascending
    levels: np.ndarray  # (blocks, attributes) codes
    share: np.ndarray  # (blocks,) of the total mass

    @cached_property
    def stratum_share(self) -> np.ndarray:
        return np.bincount(self.stratum, self.share)

    @cached_property
    def first_block(self) -> np.ndarray:
        """(strata + 1,) where each stratum begins, and the last ends."""
        return np.append(0, np.cumsum(np.bincount(self.stratum)))

    def groups(self, attributes: Sequence[int]) -> np.ndarray:
        """The blocks numbered by their stratum and their levels of `attributes`."""
        return combine([self.stratum, *self.levels.T[list(attributes)]])[0]

    def stratum_means(self, values: np.ndarray) -> np.ndarray:
        """(strata,) the share-weighted mean of each stratum's block `values`."""
        return np.bincount(self.stratum, self.share * values) / self.stratum_share

    def varies(self, attribute: int) -> bool:
        """Whether any stratum holds two levels of the attribute, so that they can be compared."""
        return bool(np.diff(self.levels[:, attribute])[np.diff(self.stratum) == 0].any())
