"""An audit on one screen, and on the first page of its report."""

from jointfair._audit import caveats, finding
from jointfair._audit.group_words import GroupWords, ranked
from jointfair._audit.result import AuditResult
from jointfair._report.blocks import Block, Bullets, Finding, Heading, Table, Text
from jointfair._report.text import (
    NO_CAUSES,
    NOT_SHOWN,
    count,
    p_equals,
    percent,
    without_empty_columns,
)

_FIRST_PAGE_ROWS = 8


def summary(audit: AuditResult) -> list[Block]:
    words = GroupWords(audit)
    groups, title = words.differing(), "Groups that differ"
    if audit.p_value is None:
        groups, title = (
            [cell for cell in ranked(audit.cell_records) if cell.gap],
            "Furthest cells, untested",
        )
    rows = [row[:4] + row[5:] if len(row) > 5 else row for row in words.rows(title, groups[:9])]
    return [
        Text.of(*caveats.cautions(audit), style="caution"),
        Finding(finding.opening(audit)),
        audit._ruling(),
        Table(rows, elastic=True, total=len(groups)),
        Table(attribute_rows(audit), elastic=True),
        Table(caveats.silo_rows(audit), elastic=True),
        Text.of(finding.withheld_shares(audit), caveats.silo_split(audit), *caveats.notes(audit)),
    ]


def overview(audit: AuditResult) -> list[Block]:
    words = GroupWords(audit)
    worse = [group for group in words.differing() if group.worse_off]
    shown, title = worse or words.differing(), "Who is worse off" if worse else "Who differs"
    note = f"The {_FIRST_PAGE_ROWS} clearest of {len(shown):,}. " * (len(shown) > _FIRST_PAGE_ROWS)
    searched = sum(group.p_adjusted is not None for group in words.all())
    note += (
        f"The {finding.confidence(audit)} intervals allow for chance, and for having looked at "
        f"{count(searched, 'group')}."
    )
    note = f"{note} {words.by_rank(shown[:_FIRST_PAGE_ROWS])}".strip()
    if not shown:
        largest = sorted(audit.level_records, key=lambda level: -level.n)[:_FIRST_PAGE_ROWS]
        shown = [level for level in audit.level_records if level in largest]
        title, note = "The largest groups", "No group is shown to differ from the average."
        shown = shown * (audit.p_value is not None)
    note += " The average is that of people alike in the controls." * (audit.data.strata > 1)
    rows = words.rows("Group", shown[:_FIRST_PAGE_ROWS])
    rows = [row[:5] for row in rows] if worse else rows
    table: list[Block] = [Heading(title), Table(rows, note=note)]
    return [
        audit._ruling(),
        Text.of(*caveats.cautions(audit), style="caution"),
        Finding(finding.opening(audit)),
        *(table if shown else []),
        Heading("What this does and does not cover"),
        Bullets(
            [
                *caveats.notes(audit),
                *audit._assumptions(),
                NO_CAUSES,
            ]
        ),
    ]


def attribute_rows(audit: AuditResult) -> list[list[str]]:
    rows = [["Attribute", "Share", f"{finding.confidence(audit)} interval", "Audited alone"]]
    if len(audit.attribute_records) == 1 or audit.data.sd == 0:
        return rows
    for each in finding.by_share(audit):
        alone = NOT_SHOWN if audit.p_value is None else "not compared"
        if each.marginal.p_value is not None:
            evidence = p_equals(each.marginal.p_value, audit.settings.n_permutations)
            nothing = "nothing found" if finding.can_reject(audit) else "cannot tell"
            alone = f"{'differs' if each.differs_alone else nothing}, {evidence}"
        interval = (
            NOT_SHOWN
            if each.share_low is None
            else f"{percent(each.share_low)} to {percent(each.share_high)}"
        )
        rows.append(
            [each.name, percent(each.share) if each.compared else "not compared", interval, alone]
        )
    return (
        without_empty_columns(rows)
        if finding.has_shares(audit) or audit.p_value is not None
        else rows[:1]
    )
