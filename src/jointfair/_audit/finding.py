"""What an audit found, in sentences that the terminal and the page share."""

from collections.abc import Sequence
from math import isclose

from jointfair._audit import records as r
from jointfair._audit.group_words import GroupWords
from jointfair._audit.result import AuditResult
from jointfair._report.names import abbreviate
from jointfair._report.text import count, fixed, listing, number, p_equals, percent, span
from jointfair._schema.records import Interval


def columns(names: Sequence[str]) -> str:
    return listing(abbreviate(names, 32), 6)


def confidence(audit: AuditResult) -> str:
    return f"{100 * audit.settings.confidence_level:g}%"


def has_shares(audit: AuditResult) -> bool:
    return any(attribute.share is not None for attribute in audit.attribute_records)


def by_share(audit: AuditResult) -> list[r.Attribute]:
    """The attributes, largest share first. Failing shares, by the evidence against each alone."""
    return sorted(audit.attribute_records, key=lambda a: (-(a.share or 0), a.marginal.p_value or 1))


def gap_words(audit: AuditResult, gap: float | None) -> str:
    """A gap that the summary leads with, and its unit."""
    if audit.in_rates and gap is not None:
        return f"{number(100 * gap)} percentage points"
    return f"{number(gap)} in score units"


def gap_span(audit: AuditResult) -> str:
    factor, gap = 100 if audit.in_rates else 1, audit.gap
    return span(
        gap
        if gap.low is None or gap.high is None
        else Interval(None, factor * gap.low, factor * gap.high)
    )


def opening(audit: AuditResult) -> list[str]:
    """Paragraphs: whether, who, and then how much and through which attributes."""
    paragraphs = (
        [whether(audit), _who(audit), _four_fifths(audit)],
        [
            size(audit),
            "" if audit.finding == "disparity" else detectable(audit),
            _one_at_a_time(audit),
            _largest_share(audit),
        ],
    )
    return [" ".join(filter(None, sentences)) for sentences in paragraphs if any(sentences)]


def whether(audit: AuditResult) -> str:
    settings, what = audit.settings, "Rates" if audit.in_rates else "Scores"
    kept = sum(cell.retained for cell in audit.cell_records)
    compared = [attribute.name for attribute in audit.attribute_records if attribute.compared]
    across = (
        f"across {kept:,} {'combinations' if len(compared) > 1 else 'levels'} of "
        f"{columns(compared)}"
    )
    if settings.control:
        across += f", among people alike in {columns(settings.control)}"
    evidence = (
        "no test was run"
        if audit.p_value is None
        else p_equals(audit.p_value, settings.n_permutations)
    )
    although = f"although the test {across} does not show it ({evidence})."
    if audit.p_value is None:
        although = f"{across}. No overall test was run."
    return {
        "disparity": f"{what} differ {across} ({evidence}).",
        "groups": f"{what} differ for at least one group, {although}",
        "rates": f"The rate of favourable scores differs for at least one group, {although}",
        "nothing": f"No overall disparity was detected {across} ({evidence}).",
        "untested": f"{what} were compared {across}, with no test.",
        "constant": f"Every row used has the same score, so there is no disparity {across}.",
    }[audit.finding]


def _who(audit: AuditResult) -> str:
    words = GroupWords(audit)
    if not (differing := words.differing()):
        searched = audit.p_value is not None and audit.finding in ("disparity", "nothing")
        return "No single group stands out beyond chance." * (searched and can_reject(audit))
    worse, other, better = (
        [g for g in differing if g.worse_off is side] for side in (True, None, False)
    )
    side = f"({'lower' if audit.settings.lower_is_better else 'higher'} is better)"
    sentences = [f"Most clearly worse off {side}: {words.describe(group)}." for group in worse[:1]]
    # The gap leaves small cells out, so only these sentences can speak for them.
    small = [g for g in worse[1:] if isinstance(g, r.Cell) and not g.retained]
    sentences += [f"Also, {words.describe(group)}." for group in small[:1]]
    if worse:  # a difference in shape is worth a sentence only if it is the larger
        least = worse[0].standardized_gap.low or 0
        other = [g for g in other[:1] if (g.standardized_gap.low or 0) > least]
    sentences += [f"{words.describe(group)}." for group in other[:2]]
    if better and (not sentences or len(sentences) == bool(worse)):
        sentences.append(
            f"Most clearly better off{f' {side}' * (not worse)}: {words.describe(better[0])}."
        )
    return " ".join(sentences)


def _four_fifths(audit: AuditResult) -> str:
    """At the user's own threshold, or where nothing else would speak of it."""
    shown = [ratio for ratio in audit.impact_records if ratio.shown_under_four_fifths]
    if not shown or (audit.impact_rule.rule == "median" and audit.finding != "rates"):
        return ""
    worst, words = min(shown, key=lambda ratio: ratio.ratio_high or 0), GroupWords(audit)
    reference = words.reference_of(worst)
    return (
        f"The rate of favourable scores is under four-fifths of the reference's for "
        f"{count(len(shown), 'group')}{', ignoring the controls' * bool(audit.settings.control)}: "
        f"{words.name(worst)} has {percent(worst.rate, 1)}"
        + (
            f" against {percent(reference.rate, 1)} for {words.name(reference)}."
            if reference
            else "."
        )
    )


def size(audit: AuditResult) -> str:
    gap, standardized = audit.gap, audit.standardized_gap
    sd = f"standard deviations{' within strata' * (audit.data.strata > 1)}"
    if not audit.data.sd:
        return ""
    if gap.estimate is None:
        return (
            f"The measured gap is {gap_words(audit, gap.measured)}, or "
            f"{fixed(standardized.measured)} {sd}, sampling noise included."
        )
    if not standardized.low:
        return (
            f"The overall gap is at most {gap_words(audit, gap.high)}, or "
            f"{number(standardized.high, 2)} {sd} ({confidence(audit)} interval from 0)."
        )
    if not gap.low:
        return (
            f"The gap is {number(standardized.estimate, 2)} {sd} ({confidence(audit)} interval "
            f"{span(standardized)})."
        )
    return (
        f"The gap is {gap_words(audit, gap.estimate)} ({confidence(audit)} interval "
        f"{gap_span(audit)}), or {number(standardized.estimate, 2)} {sd}."
    )


def can_reject(audit: AuditResult) -> bool:
    return (1 + audit.settings.n_permutations) * (1 - audit.settings.confidence_level) >= 1 - 1e-9


def detectable(audit: AuditResult) -> str:
    smallest = audit.detectable
    if not smallest.gap or not smallest.standardized_gap or not can_reject(audit):
        return ""
    return (
        f"This sample could reliably detect a gap of {number(smallest.standardized_gap, 2)} "
        "standard "
        f"deviations{'; a smaller one may have been missed' * (audit.finding != 'disparity')}."
    )


def _one_at_a_time(audit: AuditResult) -> str:
    """Only where such audits and the joint one disagree."""
    tested = [a for a in audit.attribute_records if a.differs_alone is not None]
    if len(audit.attribute_records) == 1 or not tested:
        return ""
    alone = [a.name for a in tested if a.differs_alone]
    if (
        audit.finding == "disparity"
        and not alone
        and not any(g.differs for g in audit.level_records)
    ):
        return "Audits of one attribute at a time would have found nothing."
    if alone and audit.finding != "disparity":
        confirmed = any(level.differs for level in audit.level_records)
        caveat = ", but among several tests that can be chance" * (not confirmed)
        return f"An audit of one attribute at a time would flag {columns(alone)}{caveat}."
    return ""


def _largest_share(audit: AuditResult) -> str:
    shared = [attribute for attribute in by_share(audit) if attribute.share is not None]
    if len(shared) < 2:
        return ""
    joint = audit.joint_record
    beside_the_point = _of_means(audit) and joint.mean_shift < joint.plug_in / 4
    if (audit.intersectional_share or 0) >= 0.5 and not beside_the_point:
        return f"{intersectional(audit)} appears only when attributes are combined."
    first, second = shared[:2]
    close = first.share_low is not None and first.share_low <= (second.share_high or 0)
    if close and (second.share or 0) < 0.1:
        return ""  # the lead is not shown, and the runner-up is no leader either
    leaders = shared[: 2 if close else 1]
    shares = listing(f"{columns([a.name])} ({percent(a.share)})" for a in leaders)
    noise = ", before correcting for noise" * (first.share_low is None)
    return (
        f"The largest {'share belongs' if len(leaders) == 1 else 'shares belong'} to {shares}"
        f"{noise}."
    )


def _of_means(audit: AuditResult) -> bool:
    """Whether the intersectional share is of the means alone, as a discrete score's is."""
    joint, share = audit.joint_record, audit.intersectional_share or 0
    whole = joint.corrected.intersectional.estimate or 0
    return not audit.in_rates and not isclose(share * (joint.estimate or 0), whole, rel_tol=1e-6)


def intersectional(audit: AuditResult) -> str:
    """The subject of a sentence, such as "About 60% of the disparity"."""
    share = audit.intersectional_share or 0
    about = "Nearly all" if share > 0.97 else f"About {percent(share)}"
    return f"{about} of the disparity{' in mean scores' * _of_means(audit)}"


def withheld_shares(audit: AuditResult) -> str:
    if has_shares(audit) or len(audit.attribute_records) == 1 or not audit.gap.measured:
        return ""
    return "Shares are withheld: the size of the disparity cannot be told from noise."
