"""Whether withheld rows could pass for a disparity.

A small cell that only some silos share takes on those silos' scores. No sketch says which cells it
withheld, so this supposes that each silo has its fair part of every cell that it does not list.
"""

import warnings
from collections.abc import Sequence

import numpy as np

from jointfair._measure.sample import Sample
from jointfair._silos.reading import Silo


def warn_of_withholding(
    silos: Sequence[Silo], parts: Sample, block: np.ndarray, silo: np.ndarray
) -> None:
    """Block i of `parts` is the share that `silo[i]` has of the pooled block `block[i]`."""
    stratum = parts.stratum[np.unique(block, return_index=True)[1]]
    own, rows, total = (np.zeros((n[-1] + 1, len(silos))) for n in (block, stratum, stratum))
    own[block, silo] = parts.rows
    np.add.at(rows, (parts.stratum, silo), parts.rows)
    np.add.at(total, (parts.stratum, silo), parts.rows * parts.means)
    rows, mean = rows[stratum], (total / np.maximum(rows, 1))[stratum]

    size = own.sum(axis=1, keepdims=True)
    fair_part = size * rows / (rows * (own > 0)).sum(axis=1, keepdims=True)
    most = [min(one.min_slice - 1, one.rows["withheld"]) for one in silos]
    hidden = np.minimum(fair_part, most) * (own == 0)
    seen = (own * mean).sum(axis=1, keepdims=True) / size
    bias = (hidden * (mean - seen)).sum(axis=1) / (own + hidden).sum(axis=1)
    # From about half a standard error of a cell's mean, the tests start to notice.
    if ((2 * bias) ** 2 * size[:, 0] > parts.spread(parts.stratum)[1][stratum]).any():
        warnings.warn(
            "Scores differ between the silos, and some small cells are missing from some of them. "
            "If those were withheld, that alone can look like a disparity. Sketch with a coarser "
            "coding, or with a column of the silo's name as a control.",
            stacklevel=4,
        )
