"""A fitted model's scores, and what each of its inputs contributes to them."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from jointfair._errors import InputError
from jointfair._explain.contributions import Contributions, check_width
from jointfair._explain.link import MOST_MISFIT, Link
from jointfair._explain.pipelines import by_input, dense, last_step
from jointfair._io.frames import is_a, named_columns
from jointfair._threads import tracked

_BACKGROUND = 32  # rows that stand in for an absent input
_ROWS_AT_ONCE = 256


def is_model(value: Any) -> bool:
    return callable(value) or any(hasattr(type(value), m) for m in ("predict", "predict_proba"))


def explained(model: Any, X: Any, seed: int) -> tuple[np.ndarray, Contributions]:
    """The score of each row of `X`, and its contributions by the cheapest route that fits."""
    model = getattr(model, "best_estimator_", model)
    if isinstance(X, Mapping) or not hasattr(X, "shape"):
        import pandas as pd

        X = pd.DataFrame(X) if isinstance(X, Mapping) else np.asarray(X)
    if len(X.shape) != 2 or not X.shape[0]:
        raise InputError("`X` must be a dataframe or a matrix, with a row for each person.")
    names = _names(model, X)
    _check_order(model, names)
    scores = _scores(model, X)
    check_width(len(names))
    last, inputs, seen = last_step(model, X, names)
    for route in (_lightgbm, _xgboost, _linear, _shap_trees):
        if found := route(last, inputs):
            contributions = by_input(found[0], seen, names, found[1])
            if Link.between(contributions.totals(), scores).misfit <= MOST_MISFIT:
                return scores, contributions
    if np.abs(_scores(model, X) - scores).max() > MOST_MISFIT * scores.std():
        raise InputError(
            f"This {type(model).__name__} gives the same rows other scores on each call, so they "
            "cannot be split over its features. Pass a function that gives each row's mean score."
        )
    return scores, Contributions(names, _shap_permutations(model, X, seed), "shap")


def positive_class(model: Any) -> str | None:
    """The label that a classifier's score is for."""
    classes: Any = getattr(model, "classes_", ())
    return str(classes[1]) if len(classes) == 2 else None


def of_explanation(explanation: Any) -> tuple[Contributions, float]:
    """A `shap.Explanation`'s values, and the constant that they are added to."""
    values = _positive_class(np.asarray(explanation.values, float), 2)
    if values.ndim != 2:
        raise InputError("The shap.Explanation must have a value for each row and feature.")
    given = explanation.feature_names
    names = _unnamed(values.shape[1]) if given is None else tuple(map(str, given))
    base = np.asarray(0 if explanation.base_values is None else explanation.base_values, float)
    base = base[..., -1] if np.ndim(explanation.values) == 3 and base.ndim else base
    contributions = Contributions(names, values)
    if np.ptp(base) == 0:
        return contributions, float(base.flat[0])
    # Rows that were explained apart, as in cross-validation, start from different values.
    values = np.column_stack([values, base])
    return replace(contributions, names=(*names, "(base value)"), values=values), 0.0


def _scores(model: Any, X: Any) -> np.ndarray:
    """A classifier's probability of its second class, or else whatever the model predicts."""
    methods = ("predict_proba", "decision_function", "predict")
    predict = next((getattr(model, name) for name in methods if hasattr(model, name)), model)
    try:
        scores = np.asarray(
            predict(_matrix(model, X) if is_a(model, "xgboost", "Booster") else X), float
        )
    except Exception as error:  # each library has its own kinds
        raise InputError(
            f"This {type(model).__name__} cannot score `X`: {str(error).strip()[:300]}"
        ) from error
    scores = _positive_class(scores, 1)
    if scores.shape != X.shape[:1]:
        raise InputError(f"This {type(model).__name__} does not give one score for each row.")
    return scores


def _positive_class(values: np.ndarray, dimensions: int) -> np.ndarray:
    if values.ndim <= dimensions:
        return values
    if values.shape[-1] > 2:
        raise InputError(
            f"There are {values.shape[-1]} classes or outputs, and one score is needed. Pass a "
            "function such as `lambda X: model.predict_proba(X)[:, k]`, or the contributions to "
            "one class."
        )
    return values[..., -1]


def _names(model: Any, X: Any) -> tuple[str, ...]:
    if not isinstance(X, np.ndarray) and (columns := named_columns(X)):
        return tuple(name for name, _ in columns[: X.shape[1]])
    known = model.feature_name() if is_a(model, "lightgbm", "Booster") else None
    for attribute in ("feature_names_in_", "feature_names"):
        known = getattr(model, attribute, None) if known is None else known
    return _unnamed(X.shape[1]) if known is None else tuple(map(str, known))


def _check_order(model: Any, names: tuple[str, ...]) -> None:
    """LightGBM takes columns by position, whatever their names. It stores a space as "_"."""
    booster = getattr(model, "booster_", model)
    fitted = booster.feature_name() if is_a(booster, "lightgbm", "Booster") else []
    for name, expected in zip(names, fitted, strict=False):
        if (own := name.replace(" ", "_")) != expected and own in fitted:
            raise InputError(
                f"`X` has {name!r} where the model was fitted on {expected!r}. Put its columns in "
                "the order of training."
            )


def _unnamed(count: int) -> tuple[str, ...]:
    return tuple(f"x{k}" for k in range(count))


def _lightgbm(model: Any, X: Any) -> tuple[np.ndarray, str] | None:
    if not is_a(model, "lightgbm", "Booster", "LGBMModel") or _linear_trees(model):
        return None
    return model.predict(X, pred_contrib=True)[:, :-1], "LightGBM"


def _linear_trees(model: Any) -> bool:
    """LightGBM has no contributions for those, and says so on the terminal."""
    light = is_a(model, "lightgbm", "Booster", "LGBMModel")
    return light and bool(getattr(model, "booster_", model).params.get("linear_tree"))


def _xgboost(model: Any, X: Any) -> tuple[np.ndarray, str] | None:
    if not is_a(model, "xgboost", "Booster", "XGBModel"):
        return None
    booster, trees = model, 0  # all of them, unless an estimator stopped early
    if is_a(model, "xgboost", "XGBModel"):
        booster, trees = model.get_booster(), getattr(model, "best_iteration", -1) + 1
    values = booster.predict(
        _matrix(model, X), pred_contribs=True, iteration_range=(0, trees), validate_features=False
    )
    return _positive_class(np.moveaxis(values, 1, -1), 2)[:, :-1], "XGBoost"


def _matrix(model: Any, X: Any) -> Any:
    import xgboost

    types = getattr(model, "feature_types", None)
    missing = getattr(model, "missing", np.nan)
    return xgboost.DMatrix(X, missing=missing, feature_types=types, enable_categorical=True)


def _linear(model: Any, X: Any) -> tuple[np.ndarray, str] | None:
    coefficients = getattr(model, "coef_", None)
    if not isinstance(coefficients, np.ndarray) or coefficients.size != X.shape[1]:
        return None
    if hasattr(X, "toarray"):
        return X.multiply(coefficients.ravel()).tocsr(), "linear"
    return np.asarray(X, float) * coefficients.ravel(), "linear"


def _shap_trees(model: Any, X: Any) -> tuple[np.ndarray, str] | None:
    shap = _shap(model)
    if _linear_trees(model):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            values = shap.TreeExplainer(model).shap_values(dense(X), check_additivity=False)
    except Exception:  # it has no one way to say that it cannot read a model
        return None
    return _positive_class(np.asarray(values, float), 2), "shap"


def _shap_permutations(model: Any, X: Any, seed: int) -> np.ndarray:
    """For any model. `shap` mixes row numbers, not values, so columns of any type keep theirs."""
    rows, width = X.shape
    numbers = np.broadcast_to(np.arange(rows, dtype=float)[:, None], (rows, width))
    background = np.random.default_rng(seed).choice(rows, min(rows, _BACKGROUND), replace=False)
    mixed, state = _mixer(X), np.random.get_state()  # noqa: NPY002 (shap seeds the global one)
    try:
        explainer = _shap(model).PermutationExplainer(
            lambda picks: _scores(model, mixed(picks.astype(np.int64))),
            numbers[background],
            seed=seed % 2**32,
        )
        starts = range(0, rows, _ROWS_AT_ONCE)
        parts = [
            explainer(numbers[at : at + _ROWS_AT_ONCE].copy(), max_evals=2 * width + 1, silent=True)
            for at in tracked(starts, len(starts), "Contributions")
        ]
    finally:
        np.random.set_state(state)  # noqa: NPY002
    values = np.concatenate([part.values for part in parts])
    return np.where(np.abs(values) > 1e-12 * np.abs(values).max(), values, 0.0)


def _mixer(X: Any) -> Callable[[np.ndarray], Any]:
    """From (rows, inputs) row numbers to a table like `X` that takes each value from its row."""
    if isinstance(X, np.ndarray):
        return lambda picks: np.take_along_axis(X, picks, axis=0)
    if hasattr(X, "toarray"):
        mixed = _mixer(X.toarray())
        return lambda picks: type(X)(mixed(picks))
    if is_a(X, "pandas", "DataFrame"):
        columns = [(name, column.array) for name, column in X.items()]
    else:
        columns = [(name, X[name]) for name in X.columns]
    return lambda picks: type(X)({n: c[p] for (n, c), p in zip(columns, picks.T, strict=True)})


def _shap(model: Any) -> Any:
    try:
        import shap
    except ImportError:
        raise InputError(
            f"The contributions to this {type(model).__name__} are computed by shap. Install it "
            "with `pip install 'jointfair[shap]'`, or pass contributions of your own."
        ) from None
    return shap
