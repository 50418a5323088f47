"""Cross-validation along the penalty, and the choice of a strength for a target gap."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from jointfair._alternatives import measures
from jointfair._alternatives.task import Task
from jointfair._errors import InputError
from jointfair._threads import tracked

STRENGTHS = 7  # tried by default, beside 0
# Where the inputs give the attributes away, a strength of k / (2 × the outcome's variance function)
# divides a gap by about 1 + k. Where they say less of them, it takes more.
_FIRST, _FACTOR, _MOST_RUNGS = 2.0, 5.0, 4
_STALLED = 0.05  # of the unpenalized gap
_MOST_REFINEMENTS, _CLOSE = 3, 0.02


@dataclass(frozen=True)
class Trial:
    """One strength, on rows that its models were not trained on."""

    strength: float
    gap: measures.Estimate
    merit: float  # AUC, or minus the deviance


@dataclass(frozen=True)
class Search:
    task: Task
    trials: dict[float, Trial] = field(default_factory=dict)  # those of the record
    _between: dict[float, Trial] = field(default_factory=dict)  # those that `choose` has added

    def run(self) -> Iterator[tuple[Trial, np.ndarray]]:
        """Each trial with its (rows,) scores, starting from strength 0."""
        given = self.task.settings.strengths
        strengths = iter((0.0, *given)) if given else self._spread_out()
        total = 1 + (len(given) if given else STRENGTHS)
        trials = (self._try(strength) for strength in strengths)
        for trial, scores in tracked(trials, total, "Training"):
            self.trials[trial.strength] = trial
            yield trial, scores

    def _try(self, strength: float) -> tuple[Trial, np.ndarray]:
        task = self.task
        scores = np.empty(len(task.fold))
        for fold in range(task.settings.folds):
            training, held_out, places = task.split(fold)
            try:
                model = task.booster.fit(training, strength)
            except (ValueError, TypeError) as error:
                if strength or isinstance(error, InputError):
                    raise
                raise InputError(
                    f"The estimator cannot be fitted to `X` and `y`: {error}"
                ) from error
            scores[places] = own = task.booster.scores(model, held_out)
            if not strength and own.min() == own.max():
                raise InputError(
                    "Even without a penalty, the estimator gives everyone in a fold the same "
                    "score, so there is no gap to close. Give it more rows, smaller leaves or "
                    "inputs that vary."
                )
        if not np.isfinite(scores).all():
            raise InputError(
                f"Training diverged at strength {strength:g}. Lower the learning rate."
            )
        found = measures.accuracies(task, scores)
        merit = found["auc"].value if "auc" in found else -found["deviance"].value
        return Trial(strength, measures.standardized_gap(task, scores), merit), scores

    def _spread_out(self) -> Iterator[float]:
        """Up a ladder until the gap stops falling, then into the widest spaces between gaps."""
        yield 0.0
        loss, level = self.task.booster.loss, np.array(self.task.everyone.level)
        strength, whole = _FIRST / 2 / float(loss.slope(level)), self.trials[0].gap.value
        earlier = whole
        for rung in range(_MOST_RUNGS):
            yield (tried := _rounded(strength * _FACTOR**rung, 2))
            gap = self.trials[tried].gap.value
            if gap <= _STALLED * whole or (gap < whole / 2 and earlier - gap < _STALLED * whole):
                break
            earlier = gap
        while len(self.trials) <= STRENGTHS:
            ordered = [self.trials[strength] for strength in sorted(self.trials)]
            spaces = [
                (abs(a.gap.value - b.gap.value), middle)
                for a, b in pairwise(ordered)
                if (middle := _rounded(_toward(a.strength, b.strength, 0.5), 2)) not in self.trials
            ]
            yield max(spaces)[1]

    def choose(self, max_gap: float) -> Trial:
        """The most accurate trial whose gap is at most `max_gap`. Some trial's must be.

        Strengths between it and its weaker neighbour are tried too, so as not to overshoot.
        """
        known = dict(self.trials)
        for turn in range(_MOST_REFINEMENTS + 1):
            best = max(
                (trial for trial in known.values() if trial.gap.value <= max_gap),
                key=lambda trial: (trial.merit, -trial.strength),
            )
            weaker = known[max((s for s in known if s < best.strength), default=0.0)]
            near = best.gap.value >= (1 - _CLOSE) * max_gap
            if near or weaker.gap.value <= max_gap or turn == _MOST_REFINEMENTS:
                break
            aim = (1 - _CLOSE / 2) * max_gap
            part = (weaker.gap.value - aim) / (weaker.gap.value - best.gap.value)
            strength = _rounded(_toward(weaker.strength, best.strength, part), 3)
            known[strength] = self.trial_at(strength)
        return best

    def trial_at(self, strength: float) -> Trial:
        if strength not in self.trials and strength not in self._between:
            self._between[strength] = self._try(strength)[0]
        return (self.trials | self._between)[strength]

    def final(self, trial: Trial) -> Any:
        """Fitted on all the rows. It carries what was measured, in built-in types only."""
        model = self.task.booster.fit(self.task.everyone, trial.strength)
        binary = self.task.booster.loss.name == "binary"
        model.disparity_ = {
            "strength": trial.strength,
            "standardized_gap": trial.gap.value,
            "standardized_gap_low": trial.gap.low,
            "standardized_gap_high": trial.gap.high,
            "auc" if binary else "deviance": trial.merit if binary else -trial.merit,
        }
        return model


def _toward(weaker: float, stronger: float, part: float) -> float:
    """So much of the way, on a logarithmic scale. From 0, half of the way is a third."""
    if not weaker:
        return stronger * part / (2 - part)
    return math.exp(math.log(weaker) + part * math.log(stronger / weaker))


def _rounded(strength: float, digits: int) -> float:
    return float(f"{strength:.{digits}g}")
