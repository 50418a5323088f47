"""A scorer that can pass the attributes on to the estimator, as scikit-learn's own cannot."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.utils.metadata_routing import get_routing_for_object

from jointfair._data.cohort import Cohort
from jointfair._data.reading import dataset_of_arrays
from jointfair._errors import InputError
from jointfair._io.frames import check_indexes, feature_columns
from jointfair._io.routing import request_for
from jointfair._settings.shared import ArraySettings


@dataclass(frozen=True, eq=False)
class DisparityScorer:
    standardized: bool
    methods: tuple[str, ...]
    settings: ArraySettings

    def __call__(
        self,
        estimator: Any,
        X: Any,
        y_true: Any = None,
        *,
        sensitive_features: Any = None,
        sample_weight: Any = None,
    ) -> float:
        if sensitive_features is None:
            raise InputError(
                "The scorer got no `sensitive_features`. Call sklearn.set_config("
                "enable_metadata_routing=True), then pass them to `fit`, or in the `params` of "
                "`cross_validate`."
            )
        check_indexes([("X", X), *feature_columns(sensitive_features)])
        scores = self._scores(estimator, X, sensitive_features)
        dataset = dataset_of_arrays(
            scores, sensitive_features, sample_weight, bins=self.settings.bins
        )
        joint, gap = Cohort.of(dataset, self.settings.min_cell).plug_in()
        return -gap if self.standardized else -joint

    def _scores(self, estimator: Any, X: Any, features: Any) -> Any:
        method = next((name for name in self.methods if hasattr(estimator, name)), None)
        if method is None:
            raise InputError(f"{type(estimator).__name__} has none of {', '.join(self.methods)}.")
        routed = get_config()["enable_metadata_routing"]
        wanted = routed and get_routing_for_object(estimator).consumes(
            method, ["sensitive_features"]
        )
        respond = getattr(estimator, method)
        own = inspect.signature(respond).parameters.get("sensitive_features")
        wanted = wanted or (own is not None and own.default is own.empty)
        scores = respond(X, **({"sensitive_features": features} if wanted else {}))
        two_classes = method.startswith("predict_") and np.shape(scores)[1:] == (2,)
        return np.asarray(scores)[:, 1] if two_classes else scores

    def get_metadata_routing(self) -> Any:
        return request_for(self, score=["sensitive_features", "sample_weight"])
