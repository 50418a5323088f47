"""The rows of a search, checked and dealt into folds."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from jointfair._alternatives.boosters import Booster, Training
from jointfair._alternatives.cells import Cells
from jointfair._alternatives.settings import AlternativesSettings
from jointfair._core.piles import Piles
from jointfair._data.clusters import pile_count
from jointfair._data.cohort import Cohort
from jointfair._data.dataset import Dataset
from jointfair._data.labels import fold as folded
from jointfair._data.reading import dataset_of_arrays
from jointfair._errors import InputError
from jointfair._io.frames import check_indexes, feature_columns, is_a, to_columns, to_series
from jointfair._limits import MAX_PILED_CELLS
from jointfair._report.text import percent
from jointfair._settings import checks

_MOST_THIN = 0.02  # of the people, in cells that the folds leave too thin
_PROBED = 2_000  # rows in which to look for a copy of an attribute


@dataclass(frozen=True)
class Task:
    booster: Booster
    everyone: Training
    dataset: Dataset  # attributes, outcome, weight, clusters and piles; its score is a blank
    fold: np.ndarray  # (rows,)
    settings: AlternativesSettings

    @classmethod
    def of(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        features: Any,
        weight: Any,
        cluster: Any,
        settings: AlternativesSettings,
    ) -> "Task":
        booster, X = Booster.of(estimator), _matrix(X)
        if isinstance(weight, str) or isinstance(cluster, str):
            raise InputError("`sample_weight` and `cluster` take each row's value, not a name.")
        if booster.loss.name == "binary" and settings.threshold is not None:
            checks.number(0, 1)("threshold", settings.threshold)
        index = X.index if is_a(X, "pandas", "DataFrame") else None
        rows = np.zeros(X.shape[0]) if index is None else pd.Series(0.0, index)
        given = {"X": rows, "y": y, "sample_weight": weight, "cluster": cluster}
        to_columns([(name, values) for name, values in given.items() if values is not None])
        check_indexes([("X", X), *feature_columns(features)])
        labels, outcome = _outcome(y, booster)
        dataset = dataset_of_arrays(
            rows, features, weight, outcome=outcome, bins=settings.bins, control=settings.control
        )
        assert dataset.outcome is not None
        booster.loss.check(dataset.outcome)
        identity = None if cluster is None else _identity(cluster)
        dataset = replace(dataset, identity=identity)
        cohort, rng = Cohort.of(dataset, settings.min_cell), np.random.default_rng(settings.rng)
        cells, sample, least = Cells.of(cohort), cohort.retained, max(20, 10 * (settings.folds - 1))
        # With under about ten people a fold, taking out the noise takes out a real gap with it.
        if (thin := sample.share[sample.people < least].sum()) > _MOST_THIN:
            raise InputError(
                f"With {settings.folds} folds a cell needs {least} people for its gap to be "
                f"measured, and {percent(thin)} of the people are in smaller ones. Lower `folds`, "
                f"use a coarser coding, or set `min_cell` to {least}."
            )
        if len(cells.stratum) * settings.folds > MAX_PILED_CELLS:
            raise InputError(
                f"With {settings.folds} folds the limit is {MAX_PILED_CELLS // settings.folds:,} "
                f"cells, and these columns form {len(cells.stratum):,}. Use fewer attributes or "
                "controls, or give them fewer levels."
            )
        everyone = Training(X, labels, dataset.outcome, dataset.weight, cells)  # type: ignore[arg-type]
        turn = _turns(everyone, identity, rng)
        count = pile_count(len(cells.stratum) * settings.folds)
        pile = rng.permutation(turn.max() + 1)[turn] % count
        dataset = replace(dataset, piles=Piles(pile.astype(np.int16), count))
        task = cls(booster, everyone, dataset, turn % settings.folds, settings)
        task._check_folds()
        return task

    def split(self, fold: int) -> tuple[Training, Any, np.ndarray]:
        """The rows to train on, then the inputs and positions of those to score."""
        from sklearn.utils import _safe_indexing  # public, despite its name

        train, test = np.flatnonzero(self.fold != fold), np.flatnonzero(self.fold == fold)
        rows = self.everyone
        weight = None if rows.weight is None else rows.weight[train]
        X, held_out = (_safe_indexing(rows.X, chosen) for chosen in (train, test))
        training = Training(X, rows.labels[train], rows.outcome[train], weight, rows.cells[train])
        return training, held_out, test

    @cached_property
    def attributes_among_inputs(self) -> tuple[str, ...]:
        """Those that have the name of a column of X, or that one of its columns copies."""
        X = self.everyone.X
        names = {folded(str(name)) for name in getattr(X, "columns", ())}
        step, columns = X.shape[0] // _PROBED + 1, []
        if not hasattr(X, "tocsr"):
            probe = (X.iloc if hasattr(X, "iloc") else X)[::step]
            table = pd.DataFrame(np.asarray(probe))
            columns = [pd.factorize(table[k], use_na_sentinel=False)[0] for k in table]
        return tuple(
            attribute.name
            for attribute in self.dataset.attributes
            if folded(attribute.name) in names
            or (
                (own := pd.factorize(attribute.codes[::step])[0]).any()
                and any(np.array_equal(own, column) for column in columns)
            )
        )

    def _check_folds(self) -> None:
        usable, outcome = self.dataset.usable, self.everyone.outcome
        for fold in range(self.settings.folds):
            trained = outcome[usable & (self.fold != fold)]
            if not len(trained) or trained.min() == trained.max():
                raise InputError(
                    "`y` has one value in all the rows that some fold is trained on, so there is "
                    "nothing to learn. Give more rows with other outcomes."
                )


def _matrix(X: Any) -> Any:
    X = X.tocsr() if hasattr(X, "tocsr") else np.asarray(X) if isinstance(X, list | tuple) else X
    if len(getattr(X, "shape", ())) != 2:
        raise InputError(
            f"`X` must be a dataframe or a matrix with a row for each person, not this "
            f"{type(X).__name__}{' of shape ' + str(X.shape) if hasattr(X, 'shape') else ''}."
        )
    return X


def _outcome(y: Any, booster: Booster) -> tuple[np.ndarray, np.ndarray]:
    """The labels as the estimator takes them, and as numbers."""
    if y is None:
        raise InputError("`y` must hold the outcome of each row.")
    column = to_series("y", y)
    labels = column.to_numpy()
    if missing := int(pd.isna(labels).sum()):
        raise InputError(f"`y` is missing in {missing:,} rows. Leave those rows out.")
    if booster.loss.name != "binary":
        try:
            labels = labels.astype(float)
        except (TypeError, ValueError):
            raise InputError("A regressor needs `y` to be numbers.") from None
        return labels, labels
    classes, outcome = np.unique(labels, return_inverse=True)
    if len(classes) != 2:
        raise InputError(f"A classifier needs `y` to have two values, but it has {len(classes):,}.")
    return labels, outcome.astype(float)


def _identity(cluster: Any) -> np.ndarray:
    codes = pd.factorize(to_series("cluster", cluster).to_numpy())[0]
    if empty := int((codes < 0).sum()):
        raise InputError(
            f"`cluster` is empty in {empty:,} rows, so it is not known whose they are. Fill it in."
        )
    return codes


def _turns(rows: Training, identity: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """(rows,) a place for each row or cluster: at random, but grouped by cell and outcome.

    Dealing in that order gives every fold its share of each cell, and of high and low outcomes.
    """
    unit = np.arange(len(rows.outcome)) if identity is None else identity
    member = np.empty(unit.max() + 1, np.int64)
    member[unit] = np.arange(len(unit))
    shuffled = rng.permutation(len(member))
    kind = 2 * rows.cells.block + (rows.outcome > rows.outcome.mean())
    place = np.empty(len(member), np.int64)
    place[shuffled[np.argsort(kind[member[shuffled]], kind="stable")]] = np.arange(len(member))
    return place[unit]
