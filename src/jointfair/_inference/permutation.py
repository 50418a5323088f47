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
from jointfair._threads import run_batches, slices

_LEAST_BATCH, _BATCH = 16, 128  # draws
_BATCH_ENTRIES = 1 << 21  # of tables, or of distances, held at once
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
    nodes = layers.Nodes.of(quadrature)

    first_group = np.cumsum([0] + [len(grouping.rows) for grouping in groupings])
    group = np.array([grouping.of_block for grouping in groupings]) + first_group[:-1, None]
    clustered, edges = sample.tally is not None, np.append(0, np.cumsum(blocks))
    exchangeable = not clustered and not sample.square.size
    strata, compared = [], {}
    for c in range(len(blocks)) if clustered else np.flatnonzero(blocks > 1).tolist():
        inside, even_bins = slice(edges[c], edges[c + 1]), min(size, _MOST_EVEN_BINS)
        own = pooled[c : c + 1], sample.curves[inside], sample.people[inside]
        strata.append(Binned.of(*own, even_bins, exchangeable))
        if blocks[c] > 1:
            compared[len(strata) - 1] = layers.Distances.of(
                strata[-1], sample.share[inside], group[:, inside], float(precision[c]), nodes
            )

    share = np.concatenate([grouping.share for grouping in groupings])
    negligible = np.array([1e-20 * sample.variance, 1e-18, 1e-18])

    at_once = max(_BATCH_ENTRIES // max((b.table.size for b in strata), default=1), 1)

    def run(
        nulls: Sequence[Binned | Flipped], stream: np.random.Generator | None, search: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """Fills some draws of `search`, and gives their audits and the sums of their distances."""
        out, steps = np.zeros((len(search), 5, len(share))), slices(len(search), at_once)
        # A step has its own stream, which `Flipped` does not move on from stratum to stratum.
        streams = [] if stream is None else stream.spawn(len(steps))
        for k, distances in compared.items():
            counts = (step.stop - step.start for step in steps)
            drawn = map(nulls[k].draw, counts, streams) if streams else [strata[k].table[None]]
            distances.add(drawn, out)
        out = out.swapaxes(0, 1)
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
        most = int(np.clip(_BATCH_ENTRIES // (5 * len(share)), _LEAST_BATCH, _BATCH))
        batches = split_draws(draws, rng, most)
        search = np.empty((1 + draws, len(share), 2), np.float32)  # the largest array of an audit
        outs = np.split(search[1:], np.cumsum([count for count, _ in batches]))
        own = run(nulls, None, search[:1])
        drawn = run_batches(
            lambda k: run(nulls, batches[k][1], outs[k]), range(len(batches)), "Permutations"
        )
        audits, sums = zip(own, *drawn, strict=True)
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
