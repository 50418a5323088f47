"""What an adverse impact result says first."""

from jointfair._impact import records as r
from jointfair._impact.words import Words, ratio_text
from jointfair._report.text import count, listing, percent


def opening(words: Words) -> list[str]:
    """The group that is most surely far worse off, then how many others are."""
    adjusted = words.adjusted and bool(words.compared(True))
    compared = words.compared(adjusted)
    if not compared:
        return ["No group could be compared with a reference."]
    if worse := [g for g in compared if words.is_worse(g, adjusted)]:
        others = [words.name(g) for g in worse[1:]]
        also = f"Also worse off{', after adjusting' * adjusted}: {listing(others, 4)}."
        return [f"{_about(words, worse[0], adjusted)} {words.direction}", *[also] * bool(others)]
    after = f", allowing for {_factors(words)}" * adjusted
    said = [
        f"No group is shown to be worse off than its reference{after}.{_unseen(words, adjusted)}"
    ]
    before = [g for g in words.compared(False) if words.is_worse(g, False)]
    sizeable = [g for g in compared if g.sizeable] or compared
    furthest = max(sizeable, key=lambda g: words.harmful * (words.gap(g, adjusted)[0] or 0))
    return [
        *said,
        f"{_about(words, before[0] if before else furthest, adjusted)} {words.direction}",
    ]


def _factors(words: Words) -> str:
    return listing(words.result.settings.adjust, 4)


def _unseen(words: Words, adjusted: bool) -> str:
    """How much harm the intervals leave room for."""
    sizeable = [g for g in words.compared(adjusted) if g.sizeable]
    ends = [words.gap(g, adjusted)[2 if words.harmful > 0 else 1] for g in sizeable]
    most = max((words.harmful * end for end in ends if end is not None), default=0)
    if most <= 0 or None in ends:
        return ""
    return (
        f" The intervals leave room for a sizeable one to be {words.written(most)}{words.unit} "
        "worse off."
    )


def _about(words: Words, group: r.Group, adjusted: bool) -> str:
    reference, settings = words.reference(group), words.result.settings
    proxied = bool(settings.proxy.keys() & group.levels.keys())
    said = (
        f"For {words.name(group)} the {'estimated ' * proxied}{words.quantity} is "
        f"{words.mean(group.mean)}, against {words.mean(reference.mean)} for "
        f"{words.name(reference)}: {words.spoken(group, False)}"
    )
    if not settings.relative and group.ratio is not None:
        said += f", a ratio of {ratio_text(group.figure('ratio'))}"
    said += "."
    if adjusted and group.adjusted_p is not None:
        said += f" Allowing for {_factors(words)}, it is {words.spoken(group, True)}"
        said += f"{_odds(words, group)}.{_explained(words, group)}"
    weighted = group.figure("weighted_difference", adjusted)[0]
    if proxied and weighted is not None:
        said += (
            " Weighting by the probabilities, which usually understates a gap, gives a difference "
            f"of {words.amount(weighted, sign=True)}{' points' * bool(words.result.rate)}."
        )
    return said


def _odds(words: Words, group: r.Group) -> str:
    """Of the unfavourable decision, as lenders report them."""
    value, low, high = group.figure("odds_ratio", True)
    if not (value and high):
        return ""
    figure, _, ends = ratio_text((1 / value, 1 / high, 1 / low if low else None)).partition(" ")
    reference = words.name(words.reference(group))
    return (
        f", and the odds of the unfavourable result are {figure} times those for {reference} {ends}"
    )


def _explained(words: Words, group: r.Group) -> str:
    """The factor that does most to move the raw difference to the adjusted one."""
    parts = [each for each in words.result.explained_records if each.levels == group.levels]
    total = sum(each.amount for each in parts)
    if len(parts) < 2 or words.amount(abs(total)) == words.amount(0.0):
        return ""
    most = max(parts, key=lambda each: each.amount * total)
    unit = " points" * bool(words.result.rate)
    raw = group.difference or 0
    size, whole, part = (words.amount(abs(x)) for x in (total, raw, most.amount))
    said = (
        f"account for {size} of the raw {whole}{unit}"
        if total * raw > 0 and abs(total) <= abs(raw)
        else f"alone would make it {size}{unit} {'lower' if total < 0 else 'higher'}"
    )
    return f" The factors {said}, led by {most.factor} ({part})."


def joint(words: Words) -> str:
    """The gap over all the cells, if there are several attributes."""
    result = words.result
    if len(result.settings.sensitive) < 2 or result.joint is None:
        return ""
    said = f"Over {count(result.joint.cells, 'cell')}, {_gap(words, result.joint)}."
    if result.adjusted_joint is not None:
        said += f" After adjusting, {_gap(words, result.adjusted_joint)}."
    return said


def _gap(words: Words, joint: r.Joint) -> str:
    gap, unit = joint.gap, " points" * bool(words.result.rate)
    if not gap.low:
        return f"the joint gap may be chance, and is at most {words.amount(gap.high)}{unit}"
    shares = sorted(joint.shares, key=lambda each: -each.share)
    along = listing((f"{percent(each.share)} along {each.name}" for each in shares), 4)
    if len(shares) > 1 and shares[0].low > shares[1].high:
        along = f"{percent(shares[0].share)} of it along {shares[0].name}"
    return (
        f"the joint gap is {words.amount(gap.estimate)}{unit} ({words.amount(gap.low)} to "
        f"{words.amount(gap.high)}){', ' * bool(shares)}{along}"
    )
