"""The metrics: what each is called, what it needs, and which end of it serves a group worse."""

from dataclasses import dataclass
from typing import Literal

MetricName = Literal[
    "base_rate",
    "selection_rate",
    "true_positive_rate",
    "false_positive_rate",
    "precision",
    "accuracy",
    "auc",
    "calibration",
    "bias",
    "mean_absolute_error",
    "actual_to_expected",
]


@dataclass(frozen=True)
class Metric:
    words: str
    meaning: str
    unit: Literal["rate", "points", "plain", "outcome"]
    better: Literal["higher", "lower"] | None = None
    binary: bool = True  # whether it is for a 0/1 outcome
    decided: bool = False  # whether it needs a threshold
    describes: bool = False  # it counts people, and is no measure of error
    ideal: float = 0.0  # where neither end is better, the value of a score that is right

    @property
    def title(self) -> str:
        return self.words[0].upper() + self.words[1:]


METRICS: dict[MetricName, Metric] = {
    "base_rate": Metric("base rate", "The share whose outcome is 1.", "rate", describes=True),
    "selection_rate": Metric(
        "selection rate",
        "The share who are predicted to be 1.",
        "rate",
        decided=True,
        describes=True,
    ),
    "true_positive_rate": Metric(
        "true positive rate",
        "Of those whose outcome is 1, the share who are predicted to be 1.",
        "rate",
        "higher",
        decided=True,
    ),
    "false_positive_rate": Metric(
        "false positive rate",
        "Of those whose outcome is 0, the share who are predicted to be 1.",
        "rate",
        "lower",
        decided=True,
    ),
    "precision": Metric(
        "precision",
        "Of those who are predicted to be 1, the share whose outcome is 1.",
        "rate",
        "higher",
        decided=True,
    ),
    "accuracy": Metric(
        "accuracy", "The share who are predicted correctly.", "rate", "higher", decided=True
    ),
    "auc": Metric(
        "AUC",
        "The chance that a member whose outcome is 1 outscores a member whose outcome is 0.",
        "plain",
        "higher",
    ),
    "calibration": Metric(
        "calibration",
        "The share whose outcome is 1, less that share among everyone with the same scores. Above "
        "0, the score understates the group's chance of a 1.",
        "points",
    ),
    "bias": Metric("bias", "The mean of score less outcome.", "outcome", binary=False),
    "mean_absolute_error": Metric(
        "mean absolute error",
        "The mean distance between score and outcome.",
        "outcome",
        "lower",
        binary=False,
    ),
    "actual_to_expected": Metric(
        "actual to expected",
        "The total of the outcomes over the total of the scores.",
        "plain",
        binary=False,
        ideal=1.0,
    ),
}
