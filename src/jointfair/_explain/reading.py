"""Whatever `explain` is given, as a dataset of people and their rows of contributions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from jointfair._data.dataset import Dataset, Roles
from jointfair._data.reading import read_dataset
from jointfair._errors import InputError, option
from jointfair._explain import models
from jointfair._explain.contributions import Contributions
from jointfair._explain.link import MOST_MISFIT, Link
from jointfair._explain.settings import ExplainSettings
from jointfair._io.columns import open_source
from jointfair._io.frames import feature_columns, is_a, named_columns
from jointfair._io.source import NO_ROWS, locate, matches
from jointfair._settings.conditions import Condition
from jointfair._settings.shared import Reading

SUM = "sum of the contributions"
_ROW = "(row number)"
Columns = list[tuple[str, Any]]


@dataclass(frozen=True)
class Inputs:
    """The dataset has one score, and its entries are the rows of the contributions."""

    dataset: Dataset
    contributions: Contributions
    totals: np.ndarray
    link: Link
    model: str | None = None
    positive_class: str | None = None

    @classmethod
    def of(
        cls, dataset: Dataset, contributions: Contributions, totals: np.ndarray, name: str
    ) -> "Inputs":
        """`name` is the score's. A row that lacks a contribution has no score."""
        scores = np.where(np.isnan(totals), np.nan, dataset.scores.get(name, totals))
        link = Link() if name == SUM else Link.between(totals, scores)
        if not link.misfit <= MOST_MISFIT:
            raise InputError(
                f"The contributions do not add up to {name!r}, nor to its log-odds or its "
                f"logarithm: they miss it by {link.misfit:.0%} of its standard deviation. Check "
                "that every feature has a column, that the rows match, and that the score was "
                "not capped, rounded or recalibrated afterwards."
            )
        return cls(dataset.with_score(name, scores), contributions, totals, link)

    def take(self, rows: np.ndarray) -> "Inputs":
        return replace(
            self,
            dataset=self.dataset.take(rows),
            contributions=self.contributions.take(rows),
            totals=self.totals[rows],
        )


def of_table(data: Any, settings: ExplainSettings) -> Inputs:
    """From one table that has the contributions and the attributes."""
    if not settings.sensitive or not settings.contribution:
        raise InputError(
            f"Name the table's columns with {option('contribution')} and {option('sensitive')}, "
            "such as --contribution 'shap_*' -s sex. In Python, a table of contributions alone "
            "can come with `sensitive_features`."
        )
    roles = _roles(settings, settings.sensitive, [settings.score] if settings.score else [])
    source = open_source(data, roles.names, settings)
    names = _chosen(source.header, settings.contribution, roles.names)
    dataset = read_dataset(source, replace(roles, scores=[*roles.scores, *names]), settings)
    contributions = Contributions(tuple(names), [dataset.scores[name] for name in names])
    return Inputs.of(dataset, contributions, contributions.totals(), settings.score or SUM)


def of_arrays(
    given: Any, X: Any, features: Any, arrays: Mapping[str, Any], settings: ExplainSettings
) -> Inputs:
    """From a model and its inputs, or contributions alone. `arrays` are further columns."""
    people = [] if features is None else feature_columns(features)
    others = _names_in_roles(settings)
    sensitive = settings.sensitive or [name for name, _ in people if not matches(others, name)]
    if not sensitive:
        raise InputError(
            "Give the attributes as `sensitive_features`, or name columns of `X` as `sensitive`."
        )
    people += arrays.items()
    table = given if X is None else X
    compared = [Condition.of(text).column for text in settings.where]
    lacking = [n for n in (*sensitive, *others, *compared) if not matches(list(dict(people)), n)]
    borrowed = [(n, column) for n, column in named_columns(table) or () if matches(lacking, n)]
    scores: np.ndarray | None = None
    if X is None:
        contributions, base = _given(given, settings.contribution, list(dict(borrowed)))
    else:
        scores, contributions = models.explained(given, X, settings.rng)
    if not len(contributions):
        raise InputError(NO_ROWS)
    totals = contributions.totals()
    name = settings.score or (SUM if scores is None else "model's score")
    own = {} if settings.score else {name: totals + base if scores is None else scores}
    own[_ROW] = _beside(table, people, len(totals))
    roles = _roles(settings, sensitive, [name, _ROW])
    reading = Reading.of(settings, missing=settings.missing | dict.fromkeys(own, ()))
    dataset = read_dataset(_table([*own.items(), *people, *borrowed]), roles, reading)
    if len(rows := dataset.scores[_ROW]) < len(totals):
        contributions, totals = contributions.take(rows.astype(int)), totals[rows.astype(int)]
    inputs = Inputs.of(dataset, contributions, totals, name)
    if X is None:
        return inputs
    return replace(inputs, model=_name_of(given), positive_class=models.positive_class(given))


def _given(table: Any, patterns: Sequence[str], taken: list[str]) -> tuple[Contributions, float]:
    """The contributions, and a constant to add to their sums."""
    if is_a(table, "shap", "Explanation"):
        if patterns:
            raise InputError("A shap.Explanation is taken whole, so leave `contribution` out.")
        return models.of_explanation(table)
    plain = isinstance(table, np.ndarray) and table.ndim == 2 and table.dtype.kind == "f"
    if plain and not patterns and not taken and not np.ma.is_masked(table):
        return Contributions(tuple(f"x{k}" for k in range(table.shape[1])), np.asarray(table)), 0.0
    if (
        not hasattr(table, "columns")
        and not isinstance(table, Mapping | list)
        and (np.ndim(table) != 2)
    ):
        raise InputError(
            "With `sensitive_features`, the contributions must be a dataframe, a matrix with a "
            f"column for each feature or a shap.Explanation, not this {type(table).__name__}. "
            "For a file, name its columns with `contribution` and `sensitive`."
        )
    columns = feature_columns(table)
    names = set(_chosen([name for name, _ in columns], patterns or ["*"], taken))
    return Contributions.of_columns([pair for pair in columns if pair[0] in names]), 0.0


def _chosen(header: Sequence[str], patterns: Sequence[str], taken: Sequence[str]) -> list[str]:
    """The columns that are named, or that match a pattern and have no other role."""
    used = {header[i] for name in taken for i in matches(header, name)}
    names: list[str] = []
    for pattern in patterns:
        if "*" not in pattern or pattern in header:
            names.append(header[locate(header, [pattern])[pattern][0]])
            continue
        form = re.compile(".*".join(map(re.escape, pattern.split("*"))), re.DOTALL | re.IGNORECASE)
        found = [title for title in header if form.fullmatch(title.strip()) and title not in used]
        if not found:
            listed = ", ".join(repr(title[:40]) for title in header[:20])
            raise InputError(
                f"No column matches {option('contribution')} {pattern!r}. The columns are "
                f"{listed}{', ...' * (len(header) > 20)}."
            )
        names += found
    return list(dict.fromkeys(names))


def _beside(table: Any, people: Columns, rows: int) -> Any:
    """The rows' numbers, once the people are known to be in the same order as the `table`."""
    for name, column in people:
        if np.ndim(column) and len(column) != rows:
            raise InputError(
                f"{rows:,} rows are to be explained, but {name!r} has {len(column):,}."
            )
        labelled = is_a(table, "pandas", "DataFrame") and is_a(column, "pandas", "Series")
        if labelled and not column.index.equals(table.index):
            raise InputError(
                f"{name!r} and the features have different pandas indexes, so their rows may not "
                "be the same people. Align them with .loc or .reindex, or pass .to_numpy() if "
                "they do match by position."
            )
    return np.arange(rows, dtype=float)


def _table(columns: Columns) -> dict[str, Any]:
    names = [name for name, _ in columns]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"More than one column is named {name!r}. Rename all but one.")
    return dict(columns)


def _names_in_roles(settings: ExplainSettings) -> list[str]:
    """Of the columns that are not attributes."""
    return _roles(settings, (), [settings.score] if settings.score else []).names


def _roles(settings: ExplainSettings, sensitive: Sequence[str], scores: list[str]) -> Roles:
    return replace(Roles.of(settings), scores=scores, attributes=sensitive)


def _name_of(model: Any) -> str:
    return str(getattr(model, "__name__", type(model).__name__))
