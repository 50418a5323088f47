"""Repair: each cell's scores mapped onto the joint barycenter."""

import importlib
import inspect
import sys
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from msgspec import structs

from jointfair._data.dataset import Dataset
from jointfair._data.reading import dataset_of_arrays
from jointfair._errors import InputError, did_you_mean
from jointfair._io.frames import feature_columns, is_a
from jointfair._io.output import StrPath
from jointfair._io.source import NO_ROWS
from jointfair._repair.assessment import assess, tradeoff_on
from jointfair._repair.fitted import Fitted
from jointfair._repair.result import RepairResult
from jointfair._repair.settings import Fitting, Policy
from jointfair._repair.storage import load_repair, save_repair
from jointfair._settings.checks import one_of

if TYPE_CHECKING:
    from sklearn.utils import Tags
    from sklearn.utils.metadata_routing import MetadataRequest


class BarycenterRepair:
    """Move each cell's scores toward the barycenter of all the cells, keeping their order.

    A full repair is the least mean squared change that gives every cell the same distribution, and
    that change equals the joint disparity. It uses the sensitive attributes at decision time,
    which some sectors forbid. It follows scikit-learn's conventions without needing it.

    Parameters
    ----------
    amount : float
        From 0, which changes nothing, to 1. It can be changed without fitting again.
    bins : dict, optional
        As in `audit`.
    control : str or list of str, optional
        Those columns of `sensitive_features` that are controls. The repair then works within each
        of their strata, and leaves the scores of a stratum that was not fitted as they are.
    min_cell : int
        A cell with fewer rows gets no map of its own. Like an unseen one, it takes the map of
        everyone's scores pooled.
    min_shown : int
        The fewest people whose scores a map may reveal, unless `min_cell` is lower.
    split_ties : bool
        By default equal scores in a cell stay equal, and a row's result depends on that row alone.
        If True, the rows of a large tie are spread at random, which removes the disparity that
        ties leave. A row's result then also depends on `rng` and on its position in the batch.
    rng : int, Generator or None
        For `split_ties`. An int gives every call the same draws, so to repair rows one at a time
        pass a Generator or None.

    Examples
    --------
    >>> import jointfair as jf
    >>> scores, group = [*range(20), *range(10, 30)], ["a"] * 20 + ["b"] * 20
    >>> repair = jf.BarycenterRepair().fit(scores, sensitive_features=group)
    >>> repair.transform([10, 20], sensitive_features=["a", "b"]).round(6)
    array([15., 15.])
    """

    def __init__(
        self,
        amount: float = Policy.amount.default,
        *,
        bins: Mapping[str, Any] | None = None,
        control: str | Sequence[str] | None = None,
        min_cell: int = Fitting.min_cell.default,
        min_shown: int = Fitting.min_shown.default,
        split_ties: bool = Policy.split_ties.default,
        rng: int | np.random.Generator | None = Policy.rng.default,
    ) -> None:
        self.amount = amount
        self.bins = bins
        self.control = control
        self.min_cell = min_cell
        self.min_shown = min_shown
        self.split_ties = split_ties
        self.rng = rng

    def fit(
        self, scores: Any, y: Any = None, *, sensitive_features: Any, sample_weight: Any = None
    ) -> Self:
        """Learn the maps. Rows without a score are skipped.

        Parameters
        ----------
        scores : array-like of shape (rows,) or (rows, 1)
        y : ignored
        sensitive_features : dataframe, dict, or array-like of shape (rows,) or (rows, attributes)
        sample_weight : array-like of shape (rows,), optional
        """
        self._policy()
        settings = Fitting.of(self.get_params())
        dataset = dataset_of_arrays(
            scores, sensitive_features, sample_weight, bins=settings.bins, control=settings.control
        )
        names = [name for name, _ in feature_columns(sensitive_features)]
        self.fitted_ = Fitted.of(dataset, names, settings.min_cell, settings.min_shown)
        self.n_features_in_, name = (
            1,
            feature_columns(scores)[0][0] if hasattr(scores, "shape") else "x0",
        )
        vars(self).pop("feature_names_in_", None)
        if name != "x0":
            self.feature_names_in_ = np.array([name], object)
        return self

    def transform(self, scores: Any, *, sensitive_features: Any) -> np.ndarray:
        """The repaired scores, in the shape given. A missing score stays missing.

        Attributes are matched by name where they have names. A level that was not fitted warns.
        """
        fitted, policy = self._fitted(), self._policy()
        dataset = self._new_rows(scores, sensitive_features)
        values = dataset.score
        for column in dataset.grouping:
            if unseen := np.count_nonzero(column.codes < 0):
                warnings.warn(
                    f"{column.name!r} has a level that was not fitted in {unseen:,} of "
                    f"{len(values):,} rows. They take the pooled map of their stratum, if any.",
                    stacklevel=2,
                )
        if policy.split_ties and isinstance(policy.rng, int) and len(values) == 1:
            warnings.warn(
                "With a whole-number `rng` every call makes the same draws, so rows that are "
                "repaired one at a time do not have their ties split. Pass a Generator or None.",
                stacklevel=2,
            )
        repaired = fitted.apply(values, fitted.cell_of(dataset), policy)
        return self._wrapped(repaired, scores)

    def fit_transform(
        self, scores: Any, y: Any = None, *, sensitive_features: Any, sample_weight: Any = None
    ) -> np.ndarray:
        """`fit`, then `transform` the same rows."""
        self.fit(scores, sensitive_features=sensitive_features, sample_weight=sample_weight)
        return self.transform(scores, sensitive_features=sensitive_features)

    def evaluate(
        self, scores: Any, y: Any = None, *, sensitive_features: Any, sample_weight: Any = None
    ) -> RepairResult:
        """What the repair does to these rows: counts, and the disparity before and after.

        Parameters
        ----------
        scores, sensitive_features, sample_weight
            As in `fit`. Use held-out rows: on the fitted ones a repair looks better than it is.
        y : array-like of shape (rows,), optional
            The true outcome. With it, the result sets accuracy against disparity at each amount.
        """
        fitted, policy = self._fitted(), self._policy()
        dataset = self._new_rows(scores, sensitive_features, sample_weight, y)
        if not len(dataset.score):
            raise InputError(NO_ROWS)
        cell = fitted.cell_of(dataset)
        repaired = fitted.apply(dataset.score, cell, policy)
        tradeoff = None if y is None else tradeoff_on(fitted, policy, dataset)
        result = assess(fitted, policy, dataset, cell, repaired, tradeoff)
        weight = None if sample_weight is None else "sample_weight"
        return structs.replace(result, settings=result.settings.as_saved(weight=weight))

    def save(self, path: StrPath) -> None:
        """Write the fitted repair as versioned JSON. A Generator in `rng` is saved as None."""
        save_repair(path, self._fitted(), self._policy())

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a repair that `save` or `jointfair repair --save` wrote."""
        fitted, policy = load_repair(path)
        repair = cls(
            bins=fitted.bins or None,
            control=list(fitted.control) or None,
            min_cell=fitted.min_cell,
            min_shown=fitted.min_shown,
            amount=policy.amount,
            split_ties=policy.split_ties,
            rng=policy.rng,
        )
        repair.fitted_ = fitted
        return repair

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        """Change some of the constructor's arguments."""
        known = self.get_params()
        for name in params.keys() - known:
            raise InputError(f"There is no setting named {name!r}.{did_you_mean(name, known)}")
        vars(self).update(params)
        return self

    def get_metadata_routing(self) -> "MetadataRequest":
        """For scikit-learn: the attributes and the weights are always requested."""
        from jointfair._io.routing import request_for

        return request_for(
            self, fit=["sensitive_features", "sample_weight"], transform=["sensitive_features"]
        )

    def set_output(self, *, transform: str | None = None) -> Self:
        """Have `transform` return a "pandas" or "polars" dataframe, or by "default" an array."""
        if transform is not None:
            self._sklearn_output_config = {
                "transform": one_of("default", "pandas", "polars")("transform", transform)
            }
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The name of the one column: that of the scores."""
        self._fitted()
        names = (
            getattr(self, "feature_names_in_", ["x0"]) if input_features is None else input_features
        )
        return np.asarray(names, object)

    def _wrapped(self, repaired: np.ndarray, scores: Any) -> Any:
        sklearn = sys.modules.get("sklearn")
        everywhere = sklearn.get_config()["transform_output"] if sklearn else "default"
        kind = getattr(self, "_sklearn_output_config", {}).get("transform", everywhere)
        if kind == "default":
            return repaired[:, None] if len(getattr(scores, "shape", ())) == 2 else repaired
        index = (
            {"index": scores.index}
            if kind == "pandas" and is_a(scores, "pandas", "Series", "DataFrame")
            else {}
        )
        return importlib.import_module(kind).DataFrame(
            {self.get_feature_names_out()[0]: repaired}, **index
        )

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(),
            input_tags=InputTags(one_d_array=True, allow_nan=True),
        )

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({settings})"

    def _policy(self) -> Policy:
        return Policy.of(self.get_params())

    def _new_rows(self, scores: Any, features: Any, weight: Any = None, y: Any = None) -> Dataset:
        fitted = self._fitted()
        return dataset_of_arrays(
            scores, features, weight, outcome=y, control=fitted.control, codings=fitted.codings
        )

    def _fitted(self) -> Fitted:
        if not hasattr(self, "fitted_"):
            raise _not_fitted()("This repair is not fitted yet. Call `fit`, or `load` a saved one.")
        return self.fitted_


def _not_fitted() -> type[InputError]:
    """An `InputError` that is also scikit-learn's `NotFittedError`, where that is installed."""
    try:
        from sklearn.exceptions import NotFittedError
    except ImportError:
        return InputError
    return type("NotFittedError", (InputError, NotFittedError), {})
