"""A synthetic lending table that is fair by each attribute alone, and unfair to combinations."""

from pathlib import Path

import numpy as np

from jointfair._plan.api import run
from jointfair._plan.result import PlanResult
from jointfair._plan.settings import plan_of

_PLAN = {
    "title": "A made-up lender's approval model",
    "score": "approval",
    "sensitive": ["sex", "race"],
    "threshold": 0.5,
    "about": {"note": "12,000 synthetic applicants. Nobody in this table is real."},
    "audit": {
        "title": "The hidden disparity",
        "sensitive": ["sex", "race", "age_band"],
        "tolerance": 0.1,
    },
    "impact": {
        "title": "What is left after legitimate factors",
        "adjust": ["debt_ratio"],
        "min_ratio": 0.8,
    },
    "performance": {"title": "The error rates", "outcome": "repaid"},
}


def demo() -> PlanResult:
    """The review of `demo_table` that `jointfair demo` shows: an audit, impact and error rates."""
    return run(plan_of(_PLAN, Path(), []), data=demo_table())


def demo_table() -> dict[str, np.ndarray]:
    """12,000 invented applicants, with an invented model's chance of `approval`.

    The model favors men in races A and D and women in B and C, and less strongly men under 45
    and women from 45. Within any one attribute these effects cancel exactly. A third of them
    goes with the `debt_ratio` and with whether a loan is `repaid`, and the rest with neither.

    Examples
    --------
    >>> import jointfair as jf
    >>> list(jf.demo_table())
    ['sex', 'race', 'age_band', 'approval', 'debt_ratio', 'repaid']
    """
    rows, rng = 12_000, np.random.default_rng(5)
    sex = rng.choice(2, rows)
    race = rng.choice(4, rows, p=[0.4, 0.3, 0.2, 0.1])
    age = rng.choice(4, rows, p=[0.2, 0.3, 0.3, 0.2])
    favor = np.array([0.3, -0.3, -0.3, 0.3])[race] + np.array([0.15, 0.15, -0.15, -0.15])[age]
    favor = np.where(sex, favor, -favor)
    own = rng.normal(0.3, 1, rows)
    merit = own + favor / 3
    return {
        "sex": np.array(["Female", "Male"])[sex],
        "race": np.array(["Race A", "Race B", "Race C", "Race D"])[race],
        "age_band": np.array(["18-29", "30-44", "45-59", "60+"])[age],
        "approval": np.round(1 / (1 + np.exp(-(own + favor))), 4),
        "debt_ratio": np.round(0.35 * np.exp(-0.3 * rng.normal(merit, 0.5)), 3),
        "repaid": (rng.logistic(merit) > 0).astype(np.int64),
    }
