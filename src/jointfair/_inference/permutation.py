"""The null distribution of the joint audit, the marginal audits and each group's distance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jointfair._core.groups import Groups
from jointfair._core.quadrature import Quadrature, node_count
from jointfair._core.sample import Sample
from jointfair._inference import null_distances as layers
from jointfair._inference.clustered_null import Flipped, clustered_nulls, larger_of
from jointfair._inference.null_tables import Binned
from jointfair._inference.random import split_draws
from jointfair._runtime import run_batches

_BATCH = 128
_BATCH_ENTRIES = 1 << 21  # of tables, held at once
_STEPS = 16  # of that size in a batch, each of which keeps sums for every group
_MOST_EVEN_BINS = 48  # with these, the statistic is within a few percent of the plug-in value


@dataclass(frozen=True)
class Null:
    """Row 0 of `audits` and `search` is the sample itself. Groups are in the order given."""

    # (1 + draws, groupings, 3) the disparity between a grouping's groups: in scores, in normal
    # scores, and in mean normal scores
    audits: np.ndarray
    search: np.ndarray  # (1 + draws, groups, 2) distance and shift, in normal scores
    distance: np.ndarray  # (groups,) the sample's squared standardized one, as the draws measure it
    distance_mean: np.ndarray  # under parity
    distance_sd: np.ndarray


def permute(
    sample: Sample,
    groupings: list[Groups],
    counted: np.ndarray,
    precision: np.ndarray,
    grid: int | None,
    draws: int,
    rng: np.random.Generator,
) -> Null:
    """Shuffle the scores within strata, or with clusters draw from what stands in for that.

    `counted` marks those groups, of all the groupings in turn, that count in their grouping's
    disparity. `precision` is one over each stratum's variance.
    """
    size = node_count(sample.rows.sum(), len(sample.rows))
    pooled, blocks = sample.strata, np.bincount(sample.stratum)
    quadrature = Quadrature.grid(grid or 1)
    if grid is None:
        # The steps of a discrete score need finer nodes than a smooth one's slopes.
        probes = pooled.at(np.linspace(0, 1, size + 1))
        stepped = (np.diff(probes) == 0)[pooled.mass > 2 * size].any()
        rows, count = pooled.effective_rows / blocks, min(4 * size, 512) if stepped else size
        quadrature = Quadrature.for_noise(pooled, sample.design.stratum_share, rows, count)
    nodes = layers.guided(quadrature.nodes(), quadrature.widths)

    first_group = np.cumsum([0] + [len(grouping.rows) for grouping in groupings])
    group = np.array([grouping.of_block for grouping in groupings]) + first_group[:-1, None]
    clustered, edges = sample.tally is not None, np.append(0, np.cumsum(blocks))
    exchangeable = not clustered and not sample.square.size
    strata, layouts = [], {}
    for c in range(len(blocks)) if clustered else np.flatnonzero(blocks > 1).tolist():
        inside, even_bins = slice(edges[c], edges[c + 1]), min(size, _MOST_EVEN_BINS)
        own = pooled[c : c + 1], sample.curves[inside], sample.people[inside]
        strata.append(Binned.of(*own, even_bins, exchangeable))
        present, local = np.unique(group[:, inside].ravel(), return_inverse=True)
        own_share = np.bincount(local, np.tile(sample.share[inside], len(groupings)))
        first = np.searchsorted(present, first_group)
        if blocks[c] > 1:
            slots = local.reshape(len(groupings), -1).astype(np.uint32)
            layout = slots, first.astype(np.uint32), present.astype(np.uint32), own_share
            layouts[len(strata) - 1] = layout, sample.share[inside], float(precision[c])
    share = np.concatenate([grouping.share for grouping in groupings])
    negligible = np.array([1e-20 * sample.variance, 1e-18, 1e-18])

    def run(
        nulls: Sequence[Binned | Flipped], stream: np.random.Generator | None, search: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """Fills some draws of `search`, and gives their audits and the sums of their distances."""
        count = len(search)
        out = np.zeros((5, count, len(share)))
        for k, (layout, block_share, own_precision) in layouts.items():
            binned = strata[k]
            tables = binned.table[None] if stream is None else nulls[k].draw(count, stream)
            groups, n_bins, n_nodes = len(layout[2]), len(binned.middle), len(nodes[1])
            scratch = (
                np.empty((groups, n_bins + 1)),
                np.empty((groups, 3, n_nodes)),
                np.empty((3, n_nodes)),
                np.empty(n_bins + 1),
                np.empty(n_nodes + 1, np.uint32),
            )
            bins = (binned.ends, binned.middle, own_precision)
            layers.add_distances(tables, block_share, layout, bins, nodes, scratch, out)
        energy = np.stack(
            [out[layers.SCORES], out[layers.RANKS], out[layers.MEAN_RANK] ** 2 / share], -1
        )
        audits = np.add.reduceat(energy * counted[:, None], first_group[:-1], axis=1)
        out /= share
        search[..., 0], search[..., 1] = np.sqrt(out[layers.RANKS]), out[layers.RANK_SHIFT]
        search[np.abs(search) <= 1e-8] = 0
        distance = out[layers.STANDARDIZED]
        return (
            np.where(audits > negligible, audits, 0.0),
            np.array([distance.sum(axis=0), (distance**2).sum(axis=0)]),
        )

    def under(nulls: Sequence[Binned | Flipped]) -> Null:
        at_once = max(_BATCH_ENTRIES // max([5 * len(share), *(b.table.size for b in strata)]), 1)
        batches = [(1, None), *split_draws(draws, rng, min(_BATCH, _STEPS * at_once))]
        search = np.empty((1 + draws, len(share), 2), np.float32)  # the largest array of an audit
        outs = np.split(search, np.cumsum([count for count, _ in batches]))

        def batch(k: int) -> tuple[np.ndarray, np.ndarray]:
            steps = np.array_split(outs[k], -(-len(outs[k]) // at_once))
            audits, sums = zip(*(run(nulls, batches[k][1], out) for out in steps), strict=True)
            return np.concatenate(audits), np.sum(sums, axis=0)

        audits, sums = zip(*run_batches(batch, range(len(batches)), "Permutations"), strict=True)
        mean, square = np.sum(sums[1:], axis=0) / draws
        sd = np.sqrt(np.maximum(square - mean**2, 0))
        return Null(np.concatenate(audits), search, sums[0][0], mean, sd)

    if not clustered:
        return under(strata)
    nulls = clustered_nulls(sample, strata)
    flipped, thinned = under(nulls[0]), under(nulls[1])
    for ours, theirs in ((flipped.audits, thinned.audits), (flipped.search, thinned.search)):
        ours[1:] = larger_of(ours[1:], theirs[1:])
    np.maximum(flipped.distance_mean, thinned.distance_mean, out=flipped.distance_mean)
    np.maximum(flipped.distance_sd, thinned.distance_sd, out=flipped.distance_sd)
    return flipped
