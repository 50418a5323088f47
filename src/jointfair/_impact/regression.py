"""Regressions on an intercept for each group and on the factors, by Newton's method.

Several tables of groups are fitted side by side, so that they share each pass over the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jointfair._impact.curves import IDENTITY, LOG, LOGIT, Link
from jointfair._impact.records import Failure
from jointfair._impact.rows import Chunk, Rows, gram, whitening
from jointfair._inference.means import add_up

_MOST_STEPS = 80
_THINNING, _STARTING_STEPS = 16, 5
# A normal prior of standard deviation 10 on log-odds coefficients. It keeps them finite where a
# factor decides every case, and elsewhere it weighs about as much as a twentieth of a row.
_PRIOR_PRECISION = 0.01
_STEEP = 10  # −2 log prior; past this, the prior is what stopped the coefficients
_LEFT = 0.01  # of a decision's variance within groups; with less, the factors all but decide it
_SPARE_ROWS = 10  # beyond the parameters, for the residuals to say anything


@dataclass(frozen=True)
class Moments:
    """Plain weighted sums, which all the tables share."""

    by_block: np.ndarray  # (blocks, 3 + columns): Σw², Σwy, Σw and Σwx
    products: np.ndarray  # (columns, columns) Σwxx'

    @classmethod
    def of(cls, rows: Rows) -> "Moments":
        def work(chunk: Chunk) -> list[np.ndarray]:
            products = gram(chunk.x, chunk.weight)
            return [
                np.r_[chunk.square.sum(), chunk.weight @ chunk.y, products[0]],
                products[1:, 1:],
            ]

        return cls(*rows.totals([work])[0])

    def within(self, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The `whitening` of the columns about their groups' means."""
        sums = add_up(self.by_block[:, 2:].T, group).T
        between = (sums[:, 1:].T / np.maximum(sums[:, 0], 1e-300)) @ sums[:, 1:]
        return whitening(self.products - between, self.products.diagonal())


class Regression:
    """One table's. A group in which everyone was approved has an infinite intercept.

    Such a group says nothing of the factors, and takes no part. Among collinear columns the
    coefficients are the shortest that fit.
    """

    def __init__(self, link: Link, moments: Moments, group: np.ndarray, size: int) -> None:
        """`group` numbers the blocks."""
        self.link, self.group, self.size = link, group, size
        sums = self.by_group(moments.by_block)
        self.square, self.mass = sums[:, 0], sums[:, 2]
        with np.errstate(invalid="ignore"):
            self.mean, self.plain_center = sums[:, 1] / self.mass, sums[:, 3:] / self.mass[:, None]
        if link is LOGIT:  # sums of weights may differ in their last digits
            self.mean = np.where(self.mean > 1 - 1e-13, 1, self.mean)
        self.intercept = link.of(self.mean)
        self.live = np.isfinite(self.intercept)
        self.basis, self.null = moments.within(group)
        self.beta, self.precision = np.zeros((2, len(self.basis)))
        self.effective_rows = float(self.mass.sum() ** 2 / self.square.sum())
        self.freedom = self.effective_rows - (self.mass > 0).sum() - self.basis.shape[1]
        self.failure: Failure | None = "too_few_rows" if self.freedom < _SPARE_ROWS else None
        # From the last step: each group's mean x under the working weights, and the inverse of
        # the information on beta.
        self.center, self.inverse = self.plain_center, np.zeros((len(self.beta),) * 2)
        self._curvature: tuple[np.ndarray, np.ndarray] = np.empty(0), np.empty(0)
        self._borrows = False  # the next step takes the last one's curvature, which saves most work
        self.working = 0.0  # the sum of the working weights
        self._unit = float(sums[:, 1].sum() / self.mass.sum() or 1) if link is LOG else 1.0
        self._last: tuple[float, np.ndarray, np.ndarray] | None = None

    def by_group(self, by_block: np.ndarray) -> np.ndarray:
        return add_up(by_block.T, self.group, self.size).T

    def work(self, chunk: Chunk) -> list[np.ndarray]:
        g, width = self.group[chunk.block], len(chunk.x)
        if not self.live[g]:
            return [np.zeros(width + 2), np.zeros((width, width)), np.zeros(width)]
        predictor = self.beta @ chunk.x[1:] + self.intercept[g]
        mean = self.link.mean(predictor)
        information = np.zeros((width, width))
        if not self._borrows:
            information = gram(chunk.x, chunk.weight * self.link.slope(mean))
        score = chunk.x @ (chunk.weight * (chunk.y - mean))
        likelihood = chunk.weight @ self.link.likelihood(chunk.y, predictor, mean)
        return [np.append((likelihood, score[0]), information[0]), information, score]

    def step(self, totals: Sequence[np.ndarray], tolerance: float, damping: float) -> bool:
        """Moves the coefficients, given the sums of `work`. True if they have settled.

        `tolerance` is for the change in the linear predictor.
        """
        sums, information, score = self.by_group(totals[0]), totals[1][1:, 1:], totals[2][1:]
        borrowed, self._borrows = self._borrows, False
        if borrowed:
            sums[:, 2:], information = self._curvature
        self._curvature = sums[:, 2:], information
        likelihood = float(sums[:, 0].sum() - self.precision @ self.beta**2 / 2)
        own_score, working = sums[:, 1], sums[:, 2]
        information, score = (
            information + np.diag(self.precision),
            score - self.precision * self.beta,
        )
        if self._last and not likelihood >= self._last[0] - 1e-10 * abs(self._last[0]):
            self.intercept = np.where(
                self.live, (self.intercept + self._last[1]) / 2, self.intercept
            )
            self.beta = (self.beta + self._last[2]) / 2
            return False
        self._last = likelihood, self.intercept, self.beta
        if (
            self.link is LOGIT
            and self.live.any()
            and working.sum() < 0.05
            and not self.precision.all()
        ):
            self.failure = "not_converged"
            return True
        working, self.working = working + 1e-12 * self._unit, float(working.sum())
        self.center = sums[:, 3:] / working[:, None]
        within = self.basis.T @ (information - self.center.T @ sums[:, 3:]) @ self.basis
        ridge = damping * (working.sum() / self.mass.sum()) + 1e-14 * self._unit
        self.inverse = (
            self.basis @ np.linalg.inv(within + ridge * np.eye(len(within))) @ self.basis.T
        )
        score = score - self.center.T @ own_score
        change, own = self.inverse @ score, own_score / working
        # A group that the factors all but decide has next to no information, and a wild step.
        own = own if self.link is IDENTITY else own.clip(-5, 5)
        self.intercept, self.beta = self.intercept + own - self.center @ change, self.beta + change
        moved = max(
            change @ score / working.sum(), (own * own_score / (working + self._unit)).max()
        )
        return self.link is IDENTITY or (moved < tolerance**2 and not borrowed)

    def restart(self, *, afresh: bool) -> None:
        """For other rows or another prior."""
        self._last, self.failure, self._borrows = None, None, not afresh
        if afresh:
            self.intercept, self.beta = self.link.of(self.mean), np.zeros_like(self.beta)

    def restrain(self, columns: np.ndarray) -> None:
        """Puts the prior on these columns' coefficients."""
        self.precision = _PRIOR_PRECISION * columns

    @property
    def steep(self) -> bool:
        """Whether the factors and groups all but decide every case, so that odds mean little."""
        if self.link is not LOGIT:
            return False
        raw = (self.mass * self.mean * (1 - self.mean))[self.live].sum()
        return bool(self.precision @ self.beta**2 > _STEEP or self.working < _LEFT * raw)


def fit(rows: Rows, regressions: Sequence[Regression]) -> None:
    """Leaves each regression at its maximum, or with a `failure`.

    In a logistic one, splines have the prior, as their ends often hold only one decision. The
    other columns get it only if the plain likelihood has no maximum.
    """
    able = [each for each in regressions if each.failure is None]
    logistic = [each for each in able if each.link is LOGIT]
    for each in logistic:
        each.restrain(np.array([factor.form == "spline" for factor in rows.factors])[rows.owner])
    if rows.large and able and able[0].link is not IDENTITY:
        _iterate(rows.thinned(_THINNING), able, _STARTING_STEPS, 0.05, 1e-4)
        for each in able:
            each.restart(afresh=each.failure is not None)
    _settle(rows, able)
    separated = [each for each in logistic if each.failure is not None]
    for each in separated:
        each.restart(afresh=True)
        each.restrain(np.ones(len(rows.owner)))
    _settle(rows, separated)


def _settle(rows: Rows, regressions: list[Regression]) -> None:
    # A step's error is about the square of its size, and many rows make a pass dear.
    for each in _iterate(rows, regressions, _MOST_STEPS, 1e-2 if rows.large else 1e-7, 1e-11):
        each.failure = "not_converged"


def _iterate(
    rows: Rows, moving: list[Regression], steps: int, tolerance: float, damping: float
) -> list[Regression]:
    """Returns those that have not settled."""
    for _ in range(steps):
        if moving:
            totals = rows.totals([each.work for each in moving])
            pairs = zip(moving, totals, strict=True)
            moving = [each for each, sums in pairs if not each.step(sums, tolerance, damping)]
    return moving
