"""The parts of the result that are about groups of people."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec.structs import asdict, replace

from jointfair._audit import records as r
from jointfair._audit.analysis import Analysis
from jointfair._audit.group_analysis import GroupAnalysis, GroupTable
from jointfair._audit.settings import AuditMethod
from jointfair._core.decomposition import N_TILES
from jointfair._core.disclosure import vague
from jointfair._data.cohort import Cohort
from jointfair._schema.records import Interval, finite

_CURVES = 6
_MOST_STRATA = 3  # listed on each side
_LEFT_BY_STRATA = 0.1  # of a group's squared gap, that their average must keep to have a direction
_CLEAR_RANK_SHIFT = 3.0  # standard errors; beyond, the ranks give the direction if the mean cannot


def group_records(
    cohort: Cohort, analysis: Analysis, groups: GroupAnalysis, settings: AuditMethod
) -> tuple[tuple[r.Cell, ...], tuple[r.Group, ...], tuple[r.Curve, ...]]:
    """The cells, the levels, and the curves of the cells that rank first."""
    tables = [list(_records(cohort, groups, table, settings)) for table in groups.tables]
    everyone = [(key, k, g) for k, table in enumerate(tables) for g, (_, key) in enumerate(table)]
    records = [[record for record, _ in table] for table in tables]
    for rank, (_, k, g) in enumerate(sorted(everyone)):
        records[k][g] = replace(records[k][g], rank=rank)
    levels = tuple(record for table in records[: len(cohort.census.attributes)] for record in table)
    last, least = groups.tables[-1], settings.min_shown
    return (
        _cells(cohort, analysis, last, records[-1], least),
        levels,
        _curves(groups, records[-1], least),
    )


def _records(
    cohort: Cohort, groups: GroupAnalysis, table: GroupTable, settings: AuditMethod
) -> Iterator[tuple[r.Group, tuple[float, ...]]]:
    """Every group that has a row, with the key that ranks it."""
    listed, sample, own = table.listed, groups.sample, table.groups
    alpha = (1 - settings.confidence_level) / 2
    span = groups.two_values[1] - groups.two_values[0] if groups.two_values else 1.0
    shift, (_, low, high) = (
        own.difference.mean(axis=1),
        table.shifts.bounds(alpha / groups.searched),
    )
    columns: dict[str, Any] = {
        "mean": sample.center + np.bincount(own.of_block, sample.share * sample.means) / own.share,
        "gap": np.sqrt(own.distance.sum(axis=1)),
        "shift": shift,
        "shift_low": np.minimum(low * span, shift),
        "shift_high": np.maximum(high * span, shift),
        "shift_error": table.shifts.standard_error * span,
        "p_adjusted": table.p_adjusted,
    }
    clear_shift = np.fmax(np.fmax(low, -high), 0) * span
    standardized = np.full((3, len(shift)), np.nan)
    if table.gaps is not None and groups.null is not None:
        harm = groups.harm(table, alpha)
        estimate = np.sqrt(np.maximum(harm.measured**2 - table.gaps.noise, 0))
        upper = np.where(harm.sizeable, harm.cleared, np.nan)
        standardized = np.array([np.maximum(estimate, harm.shown), harm.shown, upper])
        # A stratum of the least variance turns a standardized bound into one in score units.
        unit = span / np.sqrt(groups.precision.max() or np.inf)
        columns["gap_low"] = np.minimum(
            np.maximum(harm.shown * unit, clear_shift * harm.differs), columns["gap"]
        )
        differs = harm.differs
    else:
        differs = np.zeros(len(shift), bool)
    direction = _directions(groups, table, clear_shift > 0)
    strata = _by_stratum(cohort, groups, table, differs, clear_shift > 0, alpha, settings.min_shown)
    sd = sample.variance**0.5 or 1.0
    shown_size = np.fmax(standardized[1], clear_shift / sd)

    values = {name: [finite(x) for x in column.tolist()] for name, column in columns.items()}
    at = dict(zip(table.place.tolist(), range(len(shift)), strict=True))
    sizes = zip(listed.labels, listed.rows.tolist(), listed.sizeable.tolist(), strict=True)
    for place, (labels, n, sizeable) in enumerate(sizes):
        g = at.get(place)
        if g is None or own.people[g] < settings.min_shown:
            yield r.Group(labels, n, sizeable=sizeable), (4, -n)
            continue
        measured = int(own.rows[g]) if own.rows[g] < n else None
        if not table.compared[g]:
            mean = values["mean"][g]
            yield r.Group(labels, n, sizeable=sizeable, mean=mean, measured=measured), (4, -n)
            continue
        figures: dict[str, Any] = {name: column[g] for name, column in values.items()}
        way = _way_of(strata[g]) if strata.get(g) else direction[g] if figures["gap"] else None
        worse = way == ("higher" if settings.lower_is_better else "lower")
        worse_off = worse if differs[g] and way in ("higher", "lower") else None
        record = r.Group(
            labels,
            n,
            **figures,
            sizeable=sizeable,
            standardized_gap=Interval.of(standardized[:, g]),
            direction=way,
            where=_where(table, g, sd, settings.min_shown)
            if way and not groups.two_values
            else None,
            differs=bool(differs[g]),
            worse_off=worse_off,
            strata=strata.get(g, ()),
            measured=measured,
        )
        if differs[g]:
            yield record, ({True: 0, None: 1, False: 2}[worse_off], -shown_size[g], -table.z[g])
        else:
            yield record, (3, -figures["gap"] if np.isnan(table.z[g]) else -table.z[g])


def _directions(
    groups: GroupAnalysis, table: GroupTable, clear_shift: np.ndarray
) -> list[r.Direction]:
    """A group is higher or lower if it mostly lies to one side. Two values have no other shape.

    It is wider or narrower if its two ends mostly lie on opposite sides, and otherwise mixed.
    """
    difference = table.groups.difference
    shift = difference.mean(axis=1)
    outward = difference * np.linspace(-1, 1, N_TILES)
    tilt = outward.sum(axis=1)
    one_sided = (2 * np.abs(shift) >= np.abs(difference).mean(axis=1)) | bool(groups.two_values)
    by_rank = ~clear_shift & (np.abs(table.rank_shift) > _CLEAR_RANK_SHIFT)  # a tail hides the mean
    side = np.where(np.where(by_rank, table.rank_shift, shift) > 0, "higher", "lower")
    spread = np.where(tilt > 0, "wider", "narrower")
    spread = np.where(2 * np.abs(tilt) >= np.abs(outward).sum(axis=1), spread, "mixed")
    way = np.where(one_sided | by_rank, side, spread)
    if len(groups.precision) > 1:  # where strata cancel, their average points wherever noise does
        cancels = (difference**2).mean(axis=1) < _LEFT_BY_STRATA * table.groups.distance.sum(axis=1)
        way = np.where(cancels & ~clear_shift & ~by_rank, "mixed", way)
    return way.tolist()


def _by_stratum(
    cohort: Cohort,
    groups: GroupAnalysis,
    table: GroupTable,
    differs: np.ndarray,
    clear_shift: np.ndarray,
    alpha: float,
    least: int,
) -> dict[int, tuple[r.InStratum, ...]]:
    """The strata in which a group clearly differs, where its mean over them would hide that."""
    pools, sample = table.groups.pools, groups.sample
    if not cohort.census.controls or not differs.any():
        return {}
    shift, low, high = table.pools.bounds(
        alpha / sum(len(t.groups.pools.group) for t in groups.tables)
    )
    rows = np.bincount(pools.of_block, sample.rows)
    large = sample.people >= least  # small blocks count in no figure of one stratum
    whole = np.bincount(pools.of_block, ~large) == 0
    size = np.fmax(low, -high) * np.sqrt(groups.precision[pools.stratum])
    means = sample.center + sample.spread(pools.of_block)[0]
    share = sample.share * large
    total = np.maximum(np.bincount(sample.stratum, share), 1e-300)
    averages = sample.center + np.bincount(sample.stratum, share * sample.means) / total
    labels = cohort.stratum_labels(sample)
    listed: dict[int, list[r.InStratum]] = {}
    for k in sorted(
        np.flatnonzero(differs[pools.group] & whole & (size > 0)), key=lambda k: -size[k]
    ):
        own, c = listed.setdefault(int(pools.group[k]), []), pools.stratum[k]
        if sum((part.mean > part.average) == (shift[k] > 0) for part in own) < _MOST_STRATA:
            own.append(r.InStratum(labels[c], int(rows[k]), float(means[k]), float(averages[c])))
    return {
        g: tuple(own) for g, own in listed.items() if _both_ways(tuple(own)) or not clear_shift[g]
    }


def _both_ways(strata: tuple[r.InStratum, ...]) -> bool:
    return len({part.mean > part.average for part in strata}) > 1


def _way_of(strata: tuple[r.InStratum, ...]) -> r.Direction:
    if _both_ways(strata):
        return "mixed"
    return "higher" if strata[0].mean > strata[0].average else "lower"


def _parts(people: int, most: int, least: int) -> int:
    """Into how many equal parts the tiles can be merged so that each holds enough people."""
    return max(k for k in range(1, most + 1) if N_TILES % k == 0 and k * least <= people)


def _where(table: GroupTable, g: int, sd: float, least: int) -> r.Where:
    own = table.groups
    parts = _parts(int(own.people[g]), 5, least)
    part = int(own.distance[g].reshape(parts, -1).sum(axis=1).argmax())
    difference = own.difference[g].reshape(parts, -1)[part].mean()
    difference = vague(difference, own.people[g] / parts, sd, least)
    return r.Where(part / parts, (part + 1) / parts, float(difference))


def _cells(
    cohort: Cohort, analysis: Analysis, table: GroupTable, records: list[r.Group], least: int
) -> tuple[r.Cell, ...]:
    listed, retained = table.listed, analysis.groupings[-1]
    used, distance = np.zeros(len(records), np.int64), np.zeros(len(records))
    place = listed.find(retained.levels)
    used[place] = retained.rows
    distance[place] = np.where(retained.people >= least, retained.distance.sum(axis=1), np.nan)
    missing = listed.total(cohort.census.missing_score).astype(np.int64)
    return tuple(
        r.Cell(
            **asdict(record),
            used=rows,
            missing_score=lacking,
            retained=rows > 0,
            plug_in=finite(plug_in) if rows else None,
        )
        for record, rows, lacking, plug_in in zip(
            records, used.tolist(), missing.tolist(), distance.tolist(), strict=True
        )
    )


def _curves(groups: GroupAnalysis, records: list[r.Group], least: int) -> tuple[r.Curve, ...]:
    """A two-valued score has none: its curves would only spell out every block's rate."""
    table, sd = groups.tables[-1], groups.sample.variance**0.5
    own, curves = table.groups, []
    large = np.flatnonzero(table.searched & (own.people >= 2 * least) & (not groups.two_values))
    for g in sorted(large.tolist(), key=lambda g: records[table.place[g]].rank)[:_CURVES]:
        record, parts = records[table.place[g]], _parts(int(own.people[g]), N_TILES, least)
        tiles = np.array([own.barycenter[g] + own.difference[g], own.barycenter[g]])
        means = vague(tiles.reshape(2, parts, -1).mean(axis=2), own.people[g] / parts, sd, least)
        curves.append(r.Curve(record.levels, record.n, *map(tuple, means.tolist())))
    return tuple(curves)
