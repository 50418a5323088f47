"""The joint disparity of a sample and its split among the attributes."""

from dataclasses import dataclass
from functools import partial
from itertools import compress, islice

import numpy as np

from jointfair._core.additive import Additive
from jointfair._core.lattice import Lattice
from jointfair._core.quantiles import Curves
from jointfair._core.sample import Sample
from jointfair._core.wasserstein import Integrals, disparity, integrate

N_TILES = 20  # equal intervals of probability, for "where in the score range"
_AT_ONCE = 64  # partitions in a sweep; their groups' sums stay in a core's cache


@dataclass(frozen=True)
class Decomposition:
    joint: float
    coalitions: dict[int, float]  # by mask
    shapley: np.ndarray  # (attributes,), sums to `joint`
    intersectional: float
    interactions: dict[int, float]  # by mask: the intersectional part of some coalitions alone
    blocks: Integrals


def decompose(
    sample: Sample,
    curves: Curves,
    lattice: Lattice,
    additive: dict[int, Additive],
    tiles: int = N_TILES,
) -> Decomposition:
    """Play the game on `curves`, which stand for the blocks of `sample`.

    `additive` has the whole coalition first, then any others whose interaction is wanted.
    """

    # The first node has the whole disparity, and one with a group for each stratum has none.
    open_nodes = lattice.size > sample.stratum[-1] + 1
    open_nodes[0] = False
    pending, fits = compress(lattice.partitions(), open_nodes), list(additive.values())
    sweep = partial(integrate, curves, sample.share, sample.stratum)
    blocks = sweep(
        tiles=tiles,
        partitions=[fits[0].group, *islice(pending, _AT_ONCE)],
        basis=np.hstack([fit.basis for fit in fits]),
    )
    energies = [blocks.between[1:]]
    while batch := list(islice(pending, _AT_ONCE)):
        energies.append(sweep(partitions=batch).between)

    joint, values = disparity(sample.share, blocks.distance), np.zeros(len(open_nodes))
    values[open_nodes], values[0] = np.minimum(np.concatenate(energies), joint), joint
    coalitions = {mask: float(values[node]) for mask, node in lattice.node.items()}

    interactions = {}
    ends = np.cumsum([fit.basis.shape[1] for fit in fits])
    for (mask, fit), along in zip(
        additive.items(), np.split(blocks.projected, ends[:-1]), strict=True
    ):
        main = blocks.between[0] if fit is fits[0] else coalitions[1 << fit.widest]
        residual = float(coalitions[mask] - main - along.sum())
        interactions[mask] = residual if along.size and residual > 1e-12 * joint else 0.0
    return Decomposition(
        joint=joint,
        coalitions=coalitions,
        shapley=np.maximum(lattice.shapley(values), 0.0),
        intersectional=next(iter(interactions.values())),
        interactions=interactions,
        blocks=blocks,
    )
