"""Whether some sketches belong together."""

import warnings
from collections import Counter
from collections.abc import Sequence

from jointfair._data.labels import fold, number_label
from jointfair._errors import InputError
from jointfair._silos.reading import Silo

_COMMON = 0.2


def check_agreement(silos: Sequence[Silo]) -> None:
    first, seen = silos[0], dict[str, Silo]()
    expected = _coding(first)
    for silo in silos:
        for what, own in _coding(silo).items():
            if own != expected[what]:
                raise InputError(
                    f"Sketches {first.name!r} and {silo.name!r} have a different coding. They "
                    f"differ in {what}: {expected[what]} against {own}. Sketch every silo with "
                    "the same column names, roles and cut points."
                )
        if (twin := seen.setdefault(silo.sketch.checksum, silo)) is not silo and silo.cells:
            raise InputError(
                f"{twin.name!r} and {silo.name!r} are the same sketch, so its rows would count "
                "twice. Give each silo's sketch once."
            )
    for column, cuts in first.cuts.items():
        if cuts is None and len(silos) > 1:
            _warn_of_strangers(silos, column)


def _coding(silo: Silo) -> dict[str, str]:
    """In words. Columns come before their cuts, so those are compared only for the same columns."""
    columns = {
        "the score column": [silo.sketch.score],
        "the sensitive columns": silo.sensitive,
        "the control columns": silo.control,
        "the weight column": [] if silo.sketch.weight is None else [silo.sketch.weight],
    }
    words = {what: ", ".join(map(repr, sorted(names))) for what, names in columns.items()}
    for name, cuts in silo.cuts.items():
        words[f"the cut points of {name!r}"] = ", ".join(map(number_label, cuts or ()))
    return {what: listed or "none" for what, listed in words.items()}


def _warn_of_strangers(silos: Sequence[Silo], column: str) -> None:
    """F and M beside Female and Male would silently make four levels, and beside W and M three."""
    levels = [{fold(label) for cell in silo.cells if (label := cell[column])} for silo in silos]
    holders = Counter(level for own in levels for level in own)
    for silo, own in zip(silos, levels, strict=True):
        alone = [label for level, label in _common(silo, column).items() if holders[level] == 1]
        lacking = [
            label
            for level, label in _common(silos[silo is silos[0]], column).items()
            if level not in own and holders[level] == len(silos) - 1
        ]
        if 1 < len(own) < len(holders) and all(holders[level] == 1 for level in own):
            found = f"shares no level of {column!r} with any other"
        elif len(own) > 1 and alone and lacking and column in silo.sensitive:
            found = f"alone has {alone[0]!r} in {column!r}, and alone lacks {lacking[0]!r}"
        else:
            continue
        warnings.warn(
            f"Sketch {silo.name!r} {found}. If the silos use different words for the same groups, "
            "recode them and sketch again.",
            stacklevel=5,
        )
        return


def _common(silo: Silo, column: str) -> dict[str, str]:
    """The labels that hold too much of the silo to be absent elsewhere by chance, by level."""
    rows = Counter[str]()
    for cell in silo.sketch.cells:
        rows[cell.levels[column] or ""] += sum(cell.rows)
    least = _COMMON * rows.total()
    return {fold(label): label for label, n in rows.items() if label and n >= least}
