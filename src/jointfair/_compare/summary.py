"""What a comparison found, in sentences and tables that the terminal and the page share."""

from msgspec.structs import replace

from jointfair._audit import caveats, finding
from jointfair._audit.group_words import GroupWords
from jointfair._audit.result import AuditResult
from jointfair._compare.result import AccuracyChange, Comparison, Difference, GroupChange
from jointfair._report.blocks import Block, Finding, Flagged, Table, Text
from jointfair._report.names import abbreviate
from jointfair._report.text import (
    NOT_SHOWN,
    aligned,
    count,
    listing,
    number,
    p_value,
    span,
    without_empty_columns,
)
from jointfair._schema.records import Gap, Interval
from jointfair._schema.source import independence

_ACCURACY = {"auc": "AUC", "mean_squared_error": "mean squared error"}


class ComparisonWords:
    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.first = comparison, next(iter(comparison.audits.values()))
        labels = [*comparison.audits, *comparison.skipped]
        self.short = dict(zip(labels, abbreviate(labels, 40), strict=True))
        self.measure = comparison.lead.replace("_", " ")
        self.factor = 100 if comparison.lead == "gap" and self.first.in_rates else 1
        self.unit = (
            "standard deviations"
            if comparison.lead != "gap"
            else "percentage points"
            if self.factor > 1
            else "score units"
        )
        self.changes = [*comparison.drift, *comparison.difference_records]

    def lead(self, one: AuditResult | Difference) -> Interval:
        gap = one.gap if self.comparison.lead == "gap" else one.standardized_gap
        estimate = gap.measured if gap.estimate is None and isinstance(gap, Gap) else gap.estimate
        return Interval(
            *(None if x is None else x * self.factor for x in (estimate, gap.low, gap.high))
        )

    def pair(self, difference: Difference | AccuracyChange) -> str:
        return f"{self.short[difference.earlier]} to {self.short[difference.later]}"

    def labels(self, labels: list[str]) -> str:
        return listing((self.short[label] for label in labels), 5)

    def opening(self) -> list[str]:
        return list(
            filter(
                None,
                [
                    f"{self._changes()} {self._groups()}".strip(),
                    self._accuracy(),
                    self._disparities(),
                ],
            )
        )

    def _changes(self) -> str:
        known = [each for each in self.changes if self.lead(each).low is not None]
        if not known:
            return (
                f"No intervals were computed for the overall {self.measure}, so a change in it "
                "cannot be told from noise."
            )
        clear = [each for each in known if each.change]
        if len(known) > 1 and not clear:
            return (
                f"None of the {len(known):,} changes in the overall {self.measure} can be told "
                "from noise."
            )
        largest = max(clear or known, key=lambda each: abs(self.lead(each).estimate or 0))
        values, earlier, later = (
            self.lead(largest),
            self.short[largest.earlier],
            self.short[largest.later],
        )
        interval = (
            f"{finding.confidence(self.first)} interval for the change: {span(values, sign=True)}"
        )
        if not clear:
            return (
                f"No difference in the size of the overall {self.measure} was detected between "
                f"{earlier} and {later} ({interval} {self.unit})."
            )
        size = (
            f"{self.measure} is {number(abs(values.estimate or 0))} {self.unit} {largest.change} "
            f"for {later} than for {earlier} ({interval})."
        )
        if len(known) == 1:
            return f"The {size}"
        return (
            f"{len(clear):,} of {len(known):,} changes can be told from noise. The largest: the "
            f"{size}"
        )

    def group_changes(self) -> list[tuple[Difference, GroupChange]]:
        """Reversals first, then those for the worse, each by how sure it is."""
        changes = [(each, group) for each in self.changes for group in each.groups]
        return sorted(
            changes,
            key=lambda c: (not c[1].reversed, not c[1].worse, -min(abs(c[1].low), abs(c[1].high))),
        )

    def _groups(self) -> str:
        if not (changes := self.group_changes()):
            return ""
        each, group = changes[0]
        before, after = (
            f"{number(abs(x) * self.factor)} {'above' if x > 0 else 'below'}"
            for x in (group.earlier_shift, group.later_shift)
        )
        return (
            f"{'A disparity reversed' if group.reversed else 'Groups changed'}: from "
            f"{self.pair(each)}, {self.first._names().of(group.levels)} went from {before} the "
            f"average to {after} it, in {self.unit}."
        )

    def _accuracy(self) -> str:
        if (record := self.comparison.accuracy_record) is None:
            return ""
        name = f"{_ACCURACY[record.measure]} against {self.comparison.settings.outcome}"
        if not record.changes:
            return f"Too few outcomes are known to compare the {name}."
        clear = [each for each in record.changes if each.low > 0 or each.high < 0]
        if not clear and len(record.changes) > 1:
            return f"None of the changes in the {name} can be told from noise."
        each = max(clear or record.changes, key=lambda each: abs(each.estimate))
        before, after = aligned(record.scores[end].estimate for end in (each.earlier, each.later))
        return (
            f"The {name} is {after} for {self.short[each.later]} and {before} for "
            f"{self.short[each.earlier]}"
            + ", which chance could explain" * (not clear)
            + ", the largest clear change" * (len(clear) > 1)
            + f" (difference {span(each, sign=True)})."
        )

    def _disparities(self) -> str:
        standings = self.comparison.standings
        settings = self.first.settings
        across = f"across {finding.columns(settings.sensitive)}"
        if settings.control:
            across += f" among people alike in {finding.columns(settings.control)}"
        if self.first.p_value is None:
            return f"Scores were compared {across}, with no test."
        shown = [label for label, standing in standings.items() if standing.disparity]
        groups = [
            label for label, one in standings.items() if one.group_differs and not one.disparity
        ]
        if len(shown) == len(standings):
            return f"Every audit finds a disparity {across}."
        if shown:
            also = f" At least one group differs in {self.labels(groups)} too." * bool(groups)
            return (
                f"A disparity {across} is found for {self.labels(shown)}, and was not detected in "
                f"the rest.{also}"
            )
        if groups:
            return (
                f"At least one group differs in {self.labels(groups)}, although no overall test "
                f"{across} shows it."
            )
        return f"No disparity {across} was detected, allowing for the {len(standings):,} audits."

    def cautions(self) -> list[str]:
        audits = self.comparison.audits.items()
        wary = [(label, said[0]) for label, audit in audits if (said := caveats.cautions(audit))]
        if not wary:
            return []
        others = f" There are cautions for {count(len(wary) - 1, 'other audit')} too." * (
            len(wary) > 1
        )
        return [
            wary[0][1].replace("Caution:", f"Caution, for {self.short[wary[0][0]]}:", 1) + others
        ]

    def notes(self) -> list[str]:
        comparison = self.comparison
        said = [self._averages(), comparison.source.sentence(), self._rows()]
        if comparison.settings.baseline is not None and comparison.verdict:
            said.append(f"The verdict does not judge the baseline, {comparison.settings.baseline}.")
        if comparison.lead != "gap":
            said.append(
                "The scales or spreads differ, so the standardized gap leads: shrinking is no gain."
            )
        if unlike := [self.pair(each) for each in self.changes if not each.same_cells]:
            said.append(
                f"Different cells were large enough to count ({listing(unlike, 2)}), which can "
                "itself move the gap."
            )
        if unknown := comparison.accuracy_record and comparison.accuracy_record.unknown:
            said.append(f"Accuracy leaves out {count(unknown, 'row')} with no known outcome.")
        if comparison.skipped:
            said.append(f"Could not be audited: {self.labels(list(comparison.skipped))}.")
        if len(self.changes) > 1 and self.first.gap.low is not None:
            allows = "allow" if self.first.coverage else "do not allow"
            said.append(
                f"The intervals of the changes {allows} for making "
                f"{count(len(self.changes), 'comparison')}."
            )
        return list(filter(None, said))

    def _averages(self) -> str:
        """A group can move "for the better" while all its scores get worse, if others' do more."""
        if not self.group_changes():
            return ""
        if self.first.settings.control:
            return "A group is set against people alike in the controls, in the same audit."
        audits = self.comparison.audits
        means = listing(f"{_mean(one)} for {self.short[label]}" for label, one in audits.items())
        return f"A group is set against its own audit's average{f': {means}' * (len(audits) < 4)}."

    def _rows(self) -> str:
        weight = self.comparison.settings.weight
        kept = [replace(audit.rows, filtered=None) for audit in self.comparison.audits.values()]
        reasons = " or ".join(dict.fromkeys(why for rows in kept for why, _ in rows.left_out()))
        said = [
            f"Rows are weighted by {weight}." * (weight is not None),
            f"Rows {reasons} are left out." * bool(reasons),
        ]
        return " ".join(filter(None, said))

    def assumption(self) -> str:
        """People who are once in each slice are clusters in no audit, but are across them."""
        settings = self.comparison.settings
        if settings.cluster or self.comparison.clustered is True:
            identifier = settings.cluster or "identifier"
            return f"Rows with the same {identifier} are taken to belong together."
        return independence(settings, None)

    def audit_rows(self) -> list[list[str]]:
        comparison, accuracy = self.comparison, self.comparison.accuracy_record
        name = ("Gap" if comparison.lead == "gap" else "Std. gap") + " with noise" * (
            self.first.gap.estimate is None
        )
        name += ", points" * (self.factor > 1)
        title = comparison.by if comparison.by and len(comparison.settings.score) == 1 else "Score"
        rows = [
            [
                title,
                "People" if comparison.settings.count else "Rows",
                name,
                f"{finding.confidence(self.first)} interval",
                "Adjusted p" if self.first.coverage else "p",
                "AUC" if accuracy and accuracy.measure == "auc" else "Sq. error",
                "Verdict",
            ]
        ]
        for label, audit in comparison.audits.items():
            gap, standing = self.lead(audit), comparison.standings[label]
            p = p_value(standing.p_adjusted or audit.p_value, audit.settings.n_permutations)
            verdict = (
                Flagged("fail") if standing.verdict == "fail" else standing.verdict or NOT_SHOWN
            )
            right = number((accuracy.scores if accuracy else {}).get(label, Interval()).estimate)
            used, read = audit.rows.used, audit.rows.read - (audit.rows.filtered or 0)
            size = f"{used:,}" + f" of {read:,}" * (used < read)
            rows.append([label, size, number(gap.estimate), span(gap), p, right, verdict])
        return without_empty_columns(rows)

    def change_rows(self) -> list[list[str]]:
        rows = [[f"Change in the {self.measure}", "Estimate", "Interval", "Reading"]]
        for each in sorted(self.changes, key=lambda each: not each.change):
            if (values := self.lead(each)).estimate is not None:
                rows.append(
                    [
                        self.pair(each),
                        number(values.estimate, sign=True),
                        span(values, sign=True),
                        each.change or "unclear",
                    ]
                )
        return rows

    def accuracy_rows(self) -> list[list[str]]:
        if (record := self.comparison.accuracy_record) is None:
            return [[]]
        return [
            [f"Change in the {_ACCURACY[record.measure]}", "Estimate", "Interval"],
            *(
                [self.pair(c), number(c.estimate, sign=True), span(c, sign=True)]
                for c in record.changes
            ),
        ]

    def group_rows(self) -> list[list[str]]:
        names, rows = self.first._names(), [["Groups that changed", "Was", "Now", "Reading"]]
        for each, group in self.group_changes():
            name = names.of(group.levels) + f" ({self.pair(each)})" * (len(self.changes) > 1)
            shifts = (
                number(x * self.factor, sign=True) for x in (group.earlier_shift, group.later_shift)
            )
            rows.append(
                [name, *shifts, Flagged("for the worse") if group.worse else "for the better"]
            )
        return rows


def _mean(audit: AuditResult) -> str:
    mean = audit.data.mean
    return GroupWords(audit).mean(mean) if audit.in_rates else number(mean, 4)


def summary(comparison: Comparison) -> list[Block]:
    words = ComparisonWords(comparison)
    header, *audits = words.audit_rows()
    if len(audits) > 8:  # a screen holds only some, and the latest matter most
        header, audits = [f"{header[0]}, last first", *header[1:]], audits[::-1]
    return [
        Text.of(*words.cautions(), style="caution"),
        Finding(words.opening()),
        comparison._ruling(),
        Table([header, *audits], elastic=True),
        Table(words.change_rows(), elastic=True),
        Table(words.group_rows(), elastic=True),
        Text.of(*words.notes(), words.assumption()),
    ]
