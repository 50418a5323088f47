"""How far each group is from its barycenter, given a table of blocks by score bins."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from jointfair._core.quadrature import Quadrature
from jointfair._inference.null_tables import Binned
from jointfair._kernels import inlined, jit

# The layers of what `Distances.add` adds to. Each is the group's share times the named quantity.
SCORES, STANDARDIZED, RANKS, MEAN_RANK, RANK_SHIFT = range(5)
_GUIDES = 4096  # far more than the nodes, so a search from one seldom takes a step
_ONE = np.uint64(1)  # unsigned indexes spare Numba its check for negative ones


@dataclass(frozen=True)
class Nodes:
    """A quadrature, arranged for finding how many of its nodes lie under a probability."""

    nudged: np.ndarray  # (nodes + 1,) a little lower, so that one on a bin's edge is in that bin
    widths: np.ndarray
    guide: np.ndarray  # that count at even steps of probability

    @classmethod
    def of(cls, quadrature: Quadrature) -> "Nodes":
        nudged = np.append(quadrature.nodes() - 1e-13, np.inf)
        guide = np.searchsorted(nudged, np.arange(_GUIDES + 1) / _GUIDES)
        return cls(nudged, quadrature.widths, guide.astype(np.uint16))


@dataclass(frozen=True)
class Distances:
    """Within one stratum, for the groups of several groupings."""

    binned: Binned
    share: np.ndarray  # (blocks,)
    layout: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # see `_add`
    precision: float  # one over the score's variance
    nodes: Nodes

    @classmethod
    def of(
        cls, binned: Binned, share: np.ndarray, group: np.ndarray, precision: float, nodes: Nodes
    ) -> "Distances":
        """`group` is (groupings, blocks). Each grouping's numbers follow the last one's."""
        present, local = np.unique(group.ravel(), return_inverse=True)
        own_share = np.bincount(local, np.tile(share, len(group)))
        local = local.reshape(group.shape).astype(np.uint32)
        first = np.append(local.min(axis=1), len(present)).astype(np.uint32)
        return cls(
            binned, share, (local, first, present.astype(np.uint32), own_share), precision, nodes
        )

    def add(self, drawn: Iterable[np.ndarray], out: np.ndarray) -> None:
        """Add the stratum's part to `out` (draws, 5, all groups).

        The tables are `drawn` a few at a time, as (some draws, blocks, bins).
        """
        binned, nodes = self.binned, self.nodes
        groups, n_bins, n_nodes = len(self.layout[2]), len(binned.middle), len(nodes.widths)
        scratch = (
            np.empty((groups, n_bins + 1)),
            np.empty((groups, 3, n_nodes)),
            np.empty((3, n_nodes)),
            np.empty(n_bins + 1),
            np.empty(n_nodes + 1, np.uint32),
        )
        bins = binned.ends, binned.middle, self.precision
        quadrature = nodes.nudged, nodes.widths, nodes.guide
        for tables in drawn:
            _add(tables, self.share, self.layout, bins, quadrature, scratch, out)
            out = out[len(tables) :]


@jit
def _add(
    tables: np.ndarray,
    block_share: np.ndarray,
    layout: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    bins: tuple[np.ndarray, np.ndarray, float],
    quadrature: tuple[np.ndarray, np.ndarray, np.ndarray],
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    out: np.ndarray,
) -> None:
    """The `layout` is each block's group in each grouping, where each grouping's groups begin,
    their columns in `out` and their shares.

    A group's rows lie evenly within each bin, which gives its quantiles on three scales: scores,
    their normal scores, and normal scores with ties spread out. Then:

    SCORES is the squared distance to the barycenter, and STANDARDIZED that over the variance.
    RANKS is the same in normal scores, where outliers and tiny groups cannot drown the rest. It is
    the smaller of two distances: from the barycenter of the scores, so that a group which sits on
    it is never flagged; and from the barycenter of the spread normal scores, which is the more even
    test for a discrete score. MEAN_RANK is the mean normal score less everyone's, as in van der
    Waerden's test, and RANK_SHIFT is that, or the shift from the barycenter if it is smaller.
    """
    group, first_group, present, share = layout
    ends, middle, precision = bins  # (bins, 6) low, high on each scale; (bins,) mid-rank scores
    nodes, widths, guide = quadrature
    pooled, curves, centers, reached, at_node = scratch
    n_bins, n_nodes = len(middle), len(widths)

    for draw in range(len(tables)):
        for g in range(len(present)):
            for b in range(n_bins + 1):
                pooled[g, b] = 0.0
        for s in range(len(block_share)):
            total = mean = 0.0
            for b in range(n_bins):
                total += tables[draw, s, b]
                mean += tables[draw, s, b] * middle[b]
            for grouping in range(len(group)):
                g = group[grouping, s]
                factor = block_share[s] / (total * share[g])
                pooled[g, n_bins] += factor * mean
                for b in range(n_bins):
                    pooled[g, b] += factor * tables[draw, s, b]

        for g in range(len(present)):
            for k in range(n_nodes):
                at_node[k] = 0
            reached[0] = edge = 0.0
            for b in range(n_bins - 1):
                # A node's bin is the number of edges under it, even where masses are negative.
                edge = reached[b + 1] = edge + pooled[g, b]
                node = np.uint64(guide[np.uint32(_fraction(edge, 1.0) * _GUIDES)])
                while nodes[node] <= edge:
                    node += _ONE
                at_node[node] += 1
            at = np.uint64(0)
            for k in range(n_nodes):
                at += at_node[k]
                within = _fraction(nodes[k] - reached[at], pooled[g, at])
                curves[g, 0, k] = ends[at, 0] + within * (ends[at, 1] - ends[at, 0])
                curves[g, 1, k] = ends[at, 2] + within * (ends[at, 3] - ends[at, 2])
                curves[g, 2, k] = ends[at, 4] + within * (ends[at, 5] - ends[at, 4])

        for grouping in range(len(group)):
            first, end = first_group[grouping], first_group[grouping + 1]
            total = mean = 0.0
            for k in range(n_nodes):
                centers[0, k] = centers[2, k] = 0.0
            for s in range(len(block_share)):
                total += block_share[s]
            for g in range(first, end):
                part = share[g] / total
                mean += part * pooled[g, n_bins]
                for k in range(n_nodes):
                    centers[0, k] += part * curves[g, 0, k]
                    centers[2, k] += part * curves[g, 2, k]
            at = np.uint64(0)  # the barycenter of the scores as normal scores, by interpolation
            for k in range(n_nodes):
                while at < n_bins - 1 and ends[at + _ONE, 0] < centers[0, k]:
                    at += _ONE
                low, high, under, over = ends[at, 0], ends[at, 1], ends[at, 2], ends[at, 3]
                if high < centers[0, k] and at < n_bins - 1:
                    low, high, under, over = high, ends[at + _ONE, 0], over, ends[at + _ONE, 2]
                centers[1, k] = under + _fraction(centers[0, k] - low, high - low) * (over - under)
            for g in range(first, end):
                raw = ranked = spread = shift = 0.0
                for k in range(n_nodes):
                    a, r = curves[g, 0, k] - centers[0, k], curves[g, 1, k] - centers[1, k]
                    t = curves[g, 2, k] - centers[2, k]
                    raw += widths[k] * a * a
                    ranked += widths[k] * r * r
                    spread += widths[k] * t * t
                    shift += widths[k] * r
                excess, column = pooled[g, n_bins] - mean, present[g]
                if shift * excess <= 0:
                    shift = 0.0
                elif shift * shift > excess * excess:
                    shift = excess
                out[draw, SCORES, column] += share[g] * raw
                out[draw, STANDARDIZED, column] += share[g] * raw * precision
                out[draw, RANKS, column] += share[g] * (ranked if ranked < spread else spread)
                out[draw, MEAN_RANK, column] += share[g] * excess
                out[draw, RANK_SHIFT, column] += share[g] * shift


@inlined
def _fraction(part: float, whole: float) -> float:
    """`part` over `whole`, kept between 0 and 1."""
    within = part / (whole + 1e-300)
    return 0.0 if within < 0 else within if within < 1.0 else 1.0
