"""The settings of a repair."""

from typing import TYPE_CHECKING, Any

from jointfair._errors import InputError, option
from jointfair._io.output import StrPath
from jointfair._settings import checks, shared
from jointfair._settings.checks import optional
from jointfair._settings.fields import COLUMNS, METHOD, OUTPUT, Flag, Setting, Settings, setting

if TYPE_CHECKING:
    import numpy as np


def _stream(name: str, value: Any) -> Any:
    """A generator or None stays as it is, so that each call draws afresh."""
    return value if value is None or hasattr(value, "bit_generator") else checks.seed(name, value)


class Policy(Settings):
    """How a fitted repair is applied."""

    amount: Setting[float, float] = setting(
        checks.number(0, 1, closed=True),
        "From 0, which changes nothing, to 1.",
        Flag(METHOD, float, "SHARE"),
        default=1.0,
    )
    split_ties: Setting[bool, bool] = setting(
        checks.boolean,
        "Spread equal scores at random.",
        Flag(METHOD, bool, None, ("--split-ties/--keep-ties",)),
        default=False,
    )
    rng: Setting["int | np.random.Generator | None", "int | np.random.Generator | None"] = setting(
        _stream,
        "The seed, for split ties and held-out rows.",
        Flag(METHOD, int, "N", ("--seed",)),
        default=shared.Seed.rng.default,
        saved=False,
    )


class Fitting(shared.Control, shared.MinShown, shared.ArraySettings):
    """How a repair is fitted."""


class _Attributes(Settings):
    sensitive: Setting[shared.Names | None, tuple[str, ...]] = setting(
        checks.columns,
        "The sensitive attributes. A saved repair brings its own.",
        shared.SENSITIVE_FLAG,
        default=None,
        kw_only=False,
    )


class RepairRecord(_Attributes, Policy, Fitting, shared.Weight, shared.About):
    """What the result of a repair records."""


class RepairSettings(RepairRecord, shared.Score, shared.Reading):
    """The keywords of `repair`."""

    outcome: Setting[str | None, str | None] = setting(
        optional(checks.column),
        "The true outcome, to show held-out accuracy at each amount.",
        Flag(COLUMNS, str, "COLUMN"),
        default=None,
    )
    fit_on: Setting[object, object] = setting(
        checks.anything, "Fit on this other table.", Flag(METHOD, str, "PATH"), default=None
    )
    load: Setting[StrPath | None, StrPath | None] = setting(
        checks.anything,
        "Apply a saved repair, with its settings.",
        Flag(METHOD, str, "PATH"),
        default=None,
    )
    output: Setting[StrPath | None, StrPath | None] = setting(
        checks.anything,
        "Write the table with one more column, as text or Parquet.",
        Flag(OUTPUT, str, "PATH"),
        default=None,
    )
    column: Setting[str | None, str | None] = setting(
        optional(checks.text),
        "That column's name. By default SCORE_repaired.",
        Flag(OUTPUT, str, "NAME"),
        default=None,
    )
    save: Setting[StrPath | None, StrPath | None] = setting(
        checks.anything, "Save the fitted repair.", Flag(OUTPUT, str, "PATH"), default=None
    )

    def _check_together(self) -> None:
        super()._check_together()
        if "-" in (self.output, self.save):
            raise InputError(f"{option('output')} and {option('save')} need the name of a file.")
        if self.load is None:
            checks.attributes("sensitive", self.sensitive)
            return
        for name in ("fit_on", *Fitting.fields()):
            if name in self.given:
                raise InputError(
                    f"{option('load')} applies a repair that is fitted already. "
                    f"Leave out {option(name)}."
                )
