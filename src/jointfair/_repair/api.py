"""A repair from one table to another."""

import polars as pl
from msgspec.structs import replace

from jointfair._data.dataset import Dataset, Roles
from jointfair._data.reading import read_dataset
from jointfair._data.selection import Selection
from jointfair._errors import InputError, option
from jointfair._io.columns import open_source
from jointfair._io.output import StrPath, check_outputs
from jointfair._io.source import Source, locate
from jointfair._repair.assessment import assess, tradeoff_on, tradeoff_within
from jointfair._repair.fitted import Fitted
from jointfair._repair.result import RepairResult
from jointfair._repair.settings import Policy, RepairSettings
from jointfair._repair.storage import load_repair, save_repair
from jointfair._settings.keywords import takes
from jointfair._settings.shared import Reading


@takes(RepairSettings)
def repair(data: object, settings: RepairSettings) -> RepairResult:
    """Map each cell's scores onto the joint barycenter, and say what that costs.

    This is `BarycenterRepair` for a whole table: it can write the table again with one more column.

    Parameters
    ----------
    data : path, dataframe or dict of columns
    {settings}

    Examples
    --------
    >>> import jointfair as jf
    >>> people = {"group": ["a"] * 20 + ["b"] * 20, "score": [*range(20), *range(10, 30)]}
    >>> jf.repair(people, "score", "group").before.disparity
    25.0
    """
    check_outputs(settings.output, settings.save, inputs=[data, settings.fit_on, settings.load])
    if settings.output is not None:
        from jointfair._repair.output import format_of

        format_of(settings.output)
    fitted, policy = _earlier_fit(settings)
    attributes, controls = (fitted.sensitive, fitted.control) if fitted else _groups(settings)
    roles = Roles(
        [settings.score], attributes, controls, outcome=settings.outcome, weight=settings.weight
    )
    source = open_source(data, Selection.of(roles.names, settings).names, settings)
    column = f"{settings.score}_repaired" if settings.column is None else settings.column
    if settings.output is not None and column in source.header:
        raise InputError(
            f"The table already has a column {column!r}. Name another with {option('column')}."
        )
    reading = Reading.of(settings, bins=None) if fitted else settings
    dataset = read_dataset(
        source, roles, reading, codings=fitted.codings if fitted else (), in_place=True
    )

    held_out, tradeoff = fitted is not None, None
    fitted = fitted or _fit(dataset, settings)
    if settings.outcome is not None:
        tradeoff = (tradeoff_on if held_out else tradeoff_within)(fitted, policy, dataset)
    cell = fitted.cell_of(dataset)
    repaired = fitted.apply(dataset.score, cell, policy)
    result = assess(fitted, policy, dataset, cell, repaired, tradeoff)
    own = result.settings.as_saved(weight=settings.weight, about=settings.about)
    result = replace(result, settings=own)  # a loaded repair has neither
    if settings.output is not None:
        _write(
            settings.output, source, dataset, pl.Series(column, repaired, nan_to_null=True), roles
        )
    if settings.save is not None:
        save_repair(settings.save, fitted, policy)
    return result


def _write(path: StrPath, source: Source, dataset: Dataset, added: pl.Series, roles: Roles) -> None:
    from jointfair._repair.output import write_table

    if dataset.kept is not None:  # rows that a filter removed stay, without a repaired score
        rows = len(added) + dataset.source.left_out["filtered"]
        added = added.clear(rows).scatter(dataset.kept, added)
    verbatim = [column.name for column in dataset.grouping if column.coding.verbatim]
    numeric, codes = (
        [at[0] for at in locate(source.header, names).values()]
        for names in (roles.numeric, verbatim)
    )
    write_table(path, source, added, source.origin, numeric, codes)


def _groups(settings: RepairSettings) -> tuple[tuple[str, ...], tuple[str, ...]]:
    return settings.sensitive, settings.control


def _fit(dataset: Dataset, settings: RepairSettings) -> Fitted:
    return Fitted.of(
        dataset, [*settings.sensitive, *settings.control], settings.min_cell, settings.min_shown
    )


def _earlier_fit(settings: RepairSettings) -> tuple[Fitted | None, Policy]:
    """The repair that was saved or is fitted on another table, if any, and how to apply it."""
    if settings.fit_on is not None:
        roles = Roles([settings.score], *_groups(settings), weight=settings.weight)
        reading = settings.without(settings.outcome)
        return _fit(read_dataset(settings.fit_on, roles, reading), settings), settings
    if settings.load is None:
        return None, settings
    fitted, policy = load_repair(settings.load)
    if settings.sensitive and sorted(settings.sensitive) != sorted(fitted.sensitive):
        raise InputError(
            f"{settings.load} was fitted on {', '.join(fitted.sensitive)}, not on "
            f"{', '.join(settings.sensitive)}. Leave out {option('sensitive')}, or fit again."
        )
    overruled = {name: getattr(settings, name) for name in settings.given & Policy.fields().keys()}
    return fitted, Policy.of(policy, **overruled)
