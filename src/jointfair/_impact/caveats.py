"""What limits an adverse impact result, in words."""

from collections.abc import Iterator

from jointfair._impact import records as r
from jointfair._impact.ll144 import tables_of
from jointfair._impact.words import Words
from jointfair._limits import MIN_GROUP
from jointfair._report.text import NO_CAUSES, count, listing, number, percent

_FAILURES: dict[r.Failure, str] = {
    "too_few_rows": "there are too few rows for so many groups and factors. Use fewer factors",
    "confounded": "the factors determine the probabilities, so the two cannot be told apart",
    "not_converged": "the regression did not converge. Use fewer factors, or linear=True",
}


def cautions(words: Words) -> Iterator[str]:
    """What a reader must know before the finding."""
    result, names = words.result, words.names
    yield from result._data_cautions()
    if lacking := result.coverage and result.coverage.attributes:
        yield f"Not compared, with under two known levels left: {listing(lacking)}."
    if not result.sd:
        yield "Everyone has the same result, so no group can differ."
    if result.adjustment is None:
        return
    if result.adjustment.steep:
        yield (
            "The factors and groups all but decide every case, so adjusted odds are left out. "
            "Check that no factor follows from the decision: it would explain any gap away."
        )
    for cause, text in _FAILURES.items():
        if tables := [
            " × ".join(t.attributes) for t in result.adjustment.unfitted if t.cause == cause
        ]:
            yield f"No adjusted figures for {listing(tables)}: {text}."
    overlaps = sorted(
        result.adjustment.overlaps, key=lambda each: (len(each.levels), -each.outside)
    )
    if told := [each for each in overlaps if each.determines]:
        groups = listing((f"“{names.of(each.levels)}”" for each in told), 3)
        yield (
            f"No adjusted figures for {groups}: the factors ({told[0].factor} above all) tell them "
            "from the reference exactly, so group and factor cannot be told apart."
        )
    if far := [each for each in overlaps if not each.determines and each.outside > 0.5]:
        others = f" So it is for {count(len(far) - 1, 'more group')}." * (len(far) > 1)
        yield (
            f"{_outside(words, far[0])}, so its adjusted figures rest on the regression's shape "
            f"and it cannot pass a rule.{others}"
        )


def _outside(words: Words, overlap: r.Overlap) -> str:
    return (
        f"For {percent(overlap.outside)} of “{words.names.of(overlap.levels)}”, {overlap.factor} "
        "lies outside the reference's values"
    )


def notes(words: Words) -> Iterator[str]:
    result, settings = words.result, words.result.settings
    yield result.rows.sentence(settings.weight, settings.count is not None)
    yield from result._data_notes()
    groups = result.group_records
    for attributes, own in tables_of(groups).items():
        if len(attributes) == 1 and (n := sum(g.n for g in own if g.unknown)):
            yield f"{attributes[0]} is unknown for {result._people(n)}, whom no rule on it judges."
        if len(attributes) > 1 and not any(g.reference for g in own):
            yield "The cells were not compared, as there is no reference cell of enough people."
    if few := sum(g.mean is None or (g.n < MIN_GROUP and g.difference is None) for g in groups):
        cause = ", or the probabilities cannot tell it from the others" * bool(settings.proxy)
        yield f"{count(few, 'group')} not compared: each has too few people{cause}."
    passed = (g for g in groups if g.status == "pass" and not g.reference)
    if any(map(words.reaches_past_a_limit, passed)):
        yield (
            f"A group passes on its own one-sided {100 * settings.confidence_level:g}% bound. The "
            "intervals hold for all the groups at once, so some reach past a limit all the same."
        )
    if result.rounding:
        yield f"The engine rounded the scores by {number(result.rounding, 2)} (root mean square)."
    if result.adjustment is not None:
        yield from _of_factors(words, result.adjustment)
    for name in settings.proxy:
        yield (
            f"{name} is estimated from probabilities. The estimate is too large or too small if "
            f"they are wrong for these people{', given their factors' * words.adjusted}, or if "
            "what they rest on goes with the score within a group. The intervals do not allow "
            "for that."
        )
        if result.rate and any(g.mean is not None and not 0 <= g.mean <= 1 for g in groups):
            yield "An estimated rate is outside 0% to 100%, by chance or because that fails."


def _of_factors(words: Words, adjustment: r.Adjustment) -> Iterator[str]:
    if some := [o for o in adjustment.overlaps if not o.determines and o.outside <= 0.5]:
        others = f"; likewise in {count(len(some) - 1, 'more group')}" * (len(some) > 1)
        yield f"{_outside(words, max(some, key=lambda each: each.outside))}{others}."
    if tied := [factor.name for factor in adjustment.factors if factor.collinear]:
        yield f"{listing(tied)} are collinear. Their joint part is sound, but not its split."
    if idle := [factor.name for factor in adjustment.factors if factor.form == "constant"]:
        yield f"The same for everyone, or nearly, and so without effect: {listing(idle)}."
    if blurred := [f.name for f in adjustment.factors if f.blurred and f.form != "constant"]:
        yield (
            f"In {listing(blurred)}, under {words.result.settings.min_shown} people have a rare or "
            "missing value. They were given the usual one, to keep their scores hidden."
        )


def scope(words: Words) -> Iterator[str]:
    """What holds of any such analysis."""
    yield from words.result._assumptions()
    if words.adjusted:
        yield (
            "The factors were chosen by whoever ran this. One that was left out may explain more, "
            "and one that is itself unfair hides its part of the gap."
        )
    yield (NO_CAUSES)
