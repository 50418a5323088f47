"""The commands. Each checks its outputs, makes one public call and emits the result."""

from typing import Annotated, Any

import typer

import jointfair
from jointfair._audit.settings import AuditSettings
from jointfair._cli.emit import announce, emit, show
from jointfair._cli.explain import explain
from jointfair._cli.flags import Data, Html, Json, Markdown, output_flag, with_flags
from jointfair._compare.settings import CompareSettings
from jointfair._dependence.settings import DependenceSettings
from jointfair._impact.settings import ImpactSettings
from jointfair._io.output import check_outputs
from jointfair._performance.settings import PerformanceSettings
from jointfair._repair.settings import RepairSettings
from jointfair._settings.shared import FileFormat
from jointfair._silos.settings import MergeSettings, SketchSettings


def demo(html: Html = None, markdown: Markdown = None, json: Json = None) -> None:
    """Review a made-up lender: a hidden disparity, legitimate factors, and error rates."""
    check_outputs(html, markdown, json, inputs=[])
    typer.echo("12,000 synthetic loan applicants. Nobody in this table is real.\n", err=True)
    show(jointfair.demo(), html=html, markdown=markdown, json=json)  # its verdict gates nothing


def run(
    plan: Annotated[str, typer.Argument(metavar="PLAN", help="A TOML file, as `init` writes.")],
    data: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="In place of the plan's own data.")
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="FILE", help="An earlier run, saved with --json.")
    ] = None,
    max_increase: Annotated[
        float | None,
        typer.Option(metavar="GAP", help="The most that an audit's standardized gap may grow."),
    ] = None,
    html: Html = None,
    markdown: Markdown = None,
    json: Json = None,
) -> None:
    """Run a plan's audits, impact analyses, performance checks and comparisons as one review.

    jointfair run plan.toml --html report.html --json this.json --baseline last.json
    """
    from jointfair._plan.settings import read_plan

    parsed = read_plan(plan)
    check_outputs(html, markdown, json, inputs=[plan, baseline, data, parsed.data])
    result = jointfair.run(parsed, data=data, baseline=baseline, max_increase=max_increase)
    emit(result, html=html, markdown=markdown, json=json)


@with_flags(FileFormat)
def init(
    data: Data,
    output: Annotated[
        str, output_flag("--output", "Where to write it; - for standard output only.")
    ] = "plan.toml",
    **keywords: Any,
) -> None:
    """Write a commented plan for `run`, guessed from a file's columns.

    jointfair init scores.csv
    """
    print(jointfair.init(data, output=None if output == "-" else output, **keywords), end="")
    announce(output)


@with_flags(AuditSettings)
def audit(
    data: Data, html: Html = None, markdown: Markdown = None, json: Json = None, **keywords: Any
) -> None:
    """Audit a score across every combination of the sensitive attributes.

    jointfair audit scores.csv --score risk -s sex -s age --bins age=30,45,60 --html report.html
    """
    check_outputs(html, markdown, json, inputs=data)
    emit(jointfair.audit(data, **keywords), html=html, markdown=markdown, json=json)


@with_flags(ImpactSettings)
def impact(
    data: Data, html: Html = None, markdown: Markdown = None, json: Json = None, **keywords: Any
) -> None:
    """Set each group against a reference, before and after legitimate factors.

    jointfair impact loans.csv --score approved -s race -s sex --adjust income --min-ratio 0.8
    """
    check_outputs(html, markdown, json, inputs=data)
    emit(jointfair.impact(data, **keywords), html=html, markdown=markdown, json=json)


@with_flags(PerformanceSettings)
def performance(
    data: Data, html: Html = None, markdown: Markdown = None, json: Json = None, **keywords: Any
) -> None:
    """Check whether the model works equally well for every group.

    jointfair performance scores.csv --score risk --outcome defaulted --threshold 0.5 -s sex -s race
    """
    check_outputs(html, markdown, json, inputs=data)
    emit(jointfair.performance(data, **keywords), html=html, markdown=markdown, json=json)


@with_flags(CompareSettings)
def compare(
    data: Data, html: Html = None, markdown: Markdown = None, json: Json = None, **keywords: Any
) -> None:
    """Compare models on the same rows, or one model across periods or places.

    jointfair compare scores.csv --score old --score new -s sex -s race

    jointfair compare scores.csv --score risk --by month -s sex -s race
    """
    check_outputs(html, markdown, json, inputs=data)
    emit(jointfair.compare(data, **keywords), html=html, markdown=markdown, json=json)


def report(
    saved: Annotated[str, typer.Argument(metavar="FILE", help="A result saved with --json.")],
    html: Html = None,
    markdown: Markdown = None,
) -> None:
    """Show a saved result again, or redraw its page, without the data."""
    check_outputs(html, markdown, inputs=[saved])
    show(
        jointfair.load(saved), html=html, markdown=markdown
    )  # its verdict gated the run that saved it, not this one


@with_flags(RepairSettings)
def repair(
    data: Data, html: Html = None, markdown: Markdown = None, json: Json = None, **keywords: Any
) -> None:
    """Map each cell's scores onto the joint barycenter, and say what that costs.

    jointfair repair scores.csv --score risk -s sex -s race --output fair.csv --save repair.json

    jointfair repair new.csv --score risk --load repair.json --output new-fair.csv
    """
    written = keywords.get("output"), keywords.get("save")
    check_outputs(
        *written, html, markdown, json, inputs=[*data, keywords.get("fit_on"), keywords.get("load")]
    )
    result = jointfair.repair(data, **keywords)
    announce(*written)
    if written == (None, None):
        typer.echo("No scores were written. Add --output, or --save for the repair.", err=True)
    emit(result, html=html, markdown=markdown, json=json)


@with_flags(SketchSettings)
def sketch(
    data: Data,
    output: Annotated[str, output_flag("--output", "Where to save it; - for standard output.")],
    **keywords: Any,
) -> None:
    """Summarize one silo's scores in a small file that holds no rows.

    jointfair sketch north.csv --score risk -s sex -s race --output north.json
    """
    check_outputs(output, inputs=data)
    emit(jointfair.sketch(data, **keywords), json=output)


@with_flags(MergeSettings)
def merge(
    sketches: Annotated[list[str], typer.Argument(metavar="SKETCH...", help="One from each silo.")],
    html: Html = None,
    markdown: Markdown = None,
    json: Json = None,
    **keywords: Any,
) -> None:
    """Audit several silos together, from their sketches.

    jointfair merge north.json south.json --html report.html
    """
    check_outputs(html, markdown, json, inputs=sketches)
    emit(jointfair.merge(sketches, **keywords), html=html, markdown=markdown, json=json)


@with_flags(DependenceSettings)
def dependence(
    data: Data, html: Html = None, markdown: Markdown = None, json: Json = None, **keywords: Any
) -> None:
    """Test whether a score depends on continuous attributes, without banding them.

    jointfair dependence scores.csv --score risk -s age -s income -s sex
    """
    check_outputs(html, markdown, json, inputs=data)
    emit(jointfair.dependence(data, **keywords), html=html, markdown=markdown, json=json)


COMMANDS = (
    demo,
    init,
    run,
    audit,
    impact,
    performance,
    explain,
    compare,
    report,
    repair,
    sketch,
    merge,
    dependence,
)
