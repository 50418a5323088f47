"""What the result says of the audited rows themselves."""

import hashlib
import json

import numpy as np

from jointfair._audit import records as r
from jointfair._core.sample import Sample
from jointfair._data.cohort import Cohort
from jointfair._inference.tails import Tail


def data_facts(
    cohort: Cohort, shown: Sample, tail: Tail | None, least: int, digest: str
) -> r.DataFacts:
    sample, values = cohort.retained, cohort.retained.two_values
    # Blocks that are small, or whose scores were changed, must not be given away by subtraction.
    share = shown.share
    if sample.people.min() >= least:
        share = share * np.isin(np.arange(len(share)), shown.position[sample.position >= 0])
    mean = float(shown.center + share @ shown.means / share.sum())
    return r.DataFacts(
        hash=digest,
        mean=mean,
        sd=sample.variance**0.5,
        binary=values == (0, 1) or (not sample.variance and mean in (0, 1)),
        strata=int(sample.stratum[-1]) + 1,
        uncompared_rows=int(sample.rows[~cohort.paired].sum()),
        rounding=cohort.rounding,
        two_values=cohort.everyone.two_values,
        heavy_tail=_heavy_tail(tail),
    )


def _heavy_tail(tail: Tail | None) -> r.HeavyTail | None:
    few = tail and tail.few_hold_most
    return r.HeavyTail(few[0], round(min(few[1], 1.0), 2)) if few else None


def data_hash(cohort: Cohort, shown: Sample) -> str:
    """SHA-256 of the audited columns as coded, in an order that the rows' own does not affect."""
    curves, census = shown.curves, cohort.census
    labels = [coding.labels for coding in census.controls + census.attributes]
    digest = hashlib.sha256(json.dumps(labels).encode())
    for counts in (census.codes, census.missing_score, shown.position, shown.rows):
        digest.update(counts.astype("<i8").tobytes())
    for start, stop in zip(curves.start.tolist(), curves.stop.tolist(), strict=True):
        digest.update(curves.values[start:stop].data)
        digest.update(curves.cumulative[start:stop].data)
    return f"sha256:{digest.hexdigest()}"
