"""The summary that New York City's rule asks an employer to publish."""

from collections.abc import Iterator, Sequence

from jointfair._impact import records as r
from jointfair._impact.words import Words
from jointfair._report.blocks import Block, Bullets, Heading, Table, Text
from jointfair._report.text import count, fixed, listing, percent

_ROWS = 10  # Markdown shows no more of one table, and every category must be there
_NOT_SUPPLIED = "[not supplied]"
_SUPPLIED = {
    "audit_date": "Date of the bias audit",
    "distribution_date": "Distribution date of the tool",
    "data_source": "Source and explanation of the data",
}


def blocks(words: Words, publication: r.Publication) -> Iterator[Block]:
    result, settings = words.result, words.result.settings
    selection = result.rate is not None and result.rate.rule != "median"
    side = "Below" if settings.lower_is_better else "Above"
    kind = "selection" if selection else "scoring"
    passed_over = any(each.excluded or each.rate is None for each in publication.categories)
    among = "that is neither withheld nor excluded " * passed_over
    yield Text.of(*_gaps(words, publication), *result._data_cautions(), style="caution")
    yield Bullets(
        [f"{title}: {getattr(settings, key) or _NOT_SUPPLIED}" for key, title in _SUPPLIED.items()]
    )
    yield Text.of(
        result.rows.sentence(counted=not result.clusters),
        result.source.sentence(),
        f"The {kind} rate is the {words.quantity}.",
        f"An impact ratio divides a category's {kind} rate by the highest {among}in its table.",
    )
    for unknown in publication.unknown:
        own = [each for each in publication.categories if tuple(each.levels) == unknown.attributes]
        title = " by ".join(unknown.attributes)
        yield Heading(f"Categories of {title}")
        for part in _parts(own):
            header = [title, "Applicants", "Selected" if selection else f"{side} median"]
            header += [f"{kind.capitalize()} rate", "Impact ratio"]
            yield Table([header, *(_row(words, each) for each in part)])
        whose = " or ".join(unknown.attributes)
        yield Text(
            f"Not included because their {whose} is unknown: {count(unknown.n, 'individual')}."
        )
    if any(each.excluded for each in publication.categories):
        yield Text(
            "Categories under 2% of the data are excluded from the impact ratios. The auditor's "
            f"justification: {settings.exclude_small}"
        )
    yield result._ruling()
    yield Text(
        "This follows the layout of 6 RCNY §§ 5-301 and 5-303. The law asks for an independent "
        "auditor, and this summary is no finding of compliance.",
        "note",
    )


def _parts(categories: Sequence[r.Category]) -> Iterator[Sequence[r.Category]]:
    """Equal runs of the rows, so that sex by race comes as one table for each sex."""
    size = -(-len(categories) // max(-(-len(categories) // _ROWS), 1))
    for first in range(0, len(categories), max(size, 1)):
        yield categories[first : first + size]


def _row(words: Words, each: r.Category) -> list[str]:
    return [
        words.names.of(each.levels, 200),
        f"{each.n:,}",
        "-"
        if each.selected is None
        else f"{each.selected:,}" + f" of {each.used:,}" * (each.used < each.n),
        "withheld" if each.rate is None else percent(each.rate, 1),
        "excluded" if each.excluded else fixed(each.impact_ratio, 3),
    ]


def _gaps(words: Words, publication: r.Publication) -> Iterator[str]:
    """Where the page falls short of what the rule lists."""
    result, settings = words.result, words.result.settings
    if lacking := [key for key in _SUPPLIED if not getattr(settings, key)]:
        yield f"Not ready to publish: supply {listing(lacking)}."
    if result.protected or any(each.rate is None for each in publication.categories):
        yield (
            f"The rule asks for every category's rate, but those of under {settings.min_shown} "
            "people are withheld, and larger categories' rates may leave those people out. "
            "min_shown=1 gives them all, and reveals those people's results."
        )
    if result.clusters:
        yield "The numbers count rows, and some people have several."
    if result.rate is not None and result.rate.inclusive:
        yield "Nobody is beyond the median, so those at it count, unlike in the rule."
