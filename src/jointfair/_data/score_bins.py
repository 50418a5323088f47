"""Fine bins for a score that stays in an engine. They take no notice of the attributes."""

import math
from collections.abc import Sequence

import narwhals as nw

from jointfair._data.order_statistics import Runs, zoom
from jointfair._io.engines import Lazy

_SPARE = 8  # bins, for the special values


def score_bins(
    frame: Lazy,
    column: str,
    runs: Runs,
    strata: Sequence[str],
    n_bins: int,
    threshold: float | None,
) -> Lazy:
    """Adds two keys that make the bin: "anchor", its outer edge, and its "side" of special values.

    Bins are even near the centre and widen in proportion to the distance from it, so outliers
    cannot coarsen the bulk. Ties gather at the median and the ends, which get bins of their own.
    So does the threshold, as a score that equals it may count with either side.
    """
    value, low, high = nw.col(column), float(runs.lows[0]), float(runs.highs[0])
    finest = max((high - low) * 1e-40, 1e-200)
    runs = zoom(frame, column, runs, bands=8, rows=runs.counts[0] / 16, width=finest)
    octiles = runs.at_quantiles(8)
    median = float(runs.lows[octiles[3]])
    spread = float(runs.highs[octiles[-1]] - runs.lows[octiles[0]]) / 2
    if not spread:  # most scores are equal, so go by the nearest of the others
        distances = abs(runs.highs - median)
        spread = float(distances[distances > 0].min(initial=high - low))
    spread = max(spread, finest)
    centre, scale = nw.lit(median), nw.lit(spread)
    step = nw.lit(math.log1p((high - median) / spread) + math.log1p((median - low) / spread) or 1.0)
    if strata:
        frame = _with_own_bins(frame, column, strata, median, spread, finest)
        centre, scale, step = nw.col("centre"), nw.col("scale"), nw.col("reach")
    step = step / (n_bins - _SPARE)
    steps = (((value - centre).abs() / scale + 1).log() / step).ceil()
    sign = (value > centre).cast(nw.Float64) * 2 - 1
    sides = [value > low, value >= high]
    sides += [] if threshold is None else [value > threshold, value >= threshold]
    return frame.with_columns(
        anchor=sign * ((steps * step).exp() - 1) * scale + centre,
        side=nw.sum_horizontal(side.cast(nw.Int8) for side in sides).cast(nw.Int8),
    )


def _with_own_bins(
    frame: Lazy, column: str, strata: Sequence[str], median: float, spread: float, finest: float
) -> Lazy:
    """Adds each stratum's "centre", "scale" and "reach": it may be narrow, and far from the rest.

    One that is neither keeps everyone's. The figures are rounded, so that the order in which an
    engine adds up cannot change them.
    """
    keys = [f"stratum{k}" for k in range(len(strata))]
    labels = (nw.col(name).cast(nw.String).fill_null("") for name in strata)
    frame, value = frame.with_columns(**dict(zip(keys, labels, strict=True))), nw.col(column)
    own = frame.group_by(keys).agg(
        mean=value.mean(), sd=value.std(), least=value.min(), most=value.max()
    )
    sd, least, most = nw.col("sd").fill_null(0.0).fill_nan(0.0), nw.col("least"), nw.col("most")
    unit = ((sd.clip(finest, None).log(2) + 0.4).floor() * math.log(2)).exp()
    apart = (unit < spread / 4) | ((nw.col("mean") - median).abs() > 4 * unit)
    own = own.with_columns(
        centre=nw.when(apart).then((nw.col("mean") / unit + 0.4).floor() * unit).otherwise(median),
        scale=nw.when(apart).then(unit).otherwise(spread),
    )
    ends = (((end - nw.col("centre")).abs() / nw.col("scale") + 1).log() for end in (least, most))
    own = own.with_columns(reach=nw.sum_horizontal(ends).clip(1.0, None))
    return frame.join(own.select(*keys, "centre", "scale", "reach"), on=keys, how="left")
