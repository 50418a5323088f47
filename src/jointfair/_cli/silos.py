"""The commands for silos that cannot share their rows."""

import warnings
from typing import Annotated

import typer

import jointfair
from jointfair._cli import options as o
from jointfair._cli.emit import check_outputs, emit


def sketch(
    data: o.Data,
    score: o.Score,
    sensitive: o.Sensitive,
    output: Annotated[
        str,
        o.flag("Where to save the sketch; - for standard output.", o.OUTPUT, "PATH", "--output"),
    ],
    bins: o.Bins = None,
    control: o.Control = None,
    weight: o.Weight = None,
    min_slice: Annotated[
        int, o.flag("The fewest people in a slice. Smaller cells are withheld.", o.METHOD, "N")
    ] = 10,
    n_slices: Annotated[
        int, o.flag("The most slices in a cell, apart from ties.", o.METHOD, "N")
    ] = 64,
    name: Annotated[
        str | None, o.flag("The silo's name, if not the sketch file's.", o.OUTPUT, "TEXT")
    ] = None,
    separator: o.Separator = None,
    encoding: o.Encoding = None,
    decimal: o.Decimal = None,
    sheet: o.Sheet = None,
) -> None:
    """Summarize one silo's scores in a small file that holds no rows.

    jointfair sketch north.csv --score risk -s sex -s race --output north.json
    """
    check_outputs(output, inputs=[data])
    emit(jointfair.sketch(**o.keywords(locals())), json=output)


def merge(
    sketches: Annotated[
        list[str], typer.Argument(metavar="SKETCH...", help="One file from each silo.")
    ],
    tolerance: o.Tolerance = None,
    min_cell: o.MinCell = 20,
    grid: o.Grid = None,
    n_permutations: o.NPermutations = 999,
    n_bootstrap: o.NBootstrap = 999,
    confidence_level: o.ConfidenceLevel = 0.95,
    threshold: o.Threshold = None,
    lower_is_better: o.LowerIsBetter = False,
    seed: o.Seed = 0,
    html: o.Html = None,
    json: o.Json = None,
) -> None:
    """Audit several silos together, from their sketches.

    jointfair merge north.json south.json --html report.html
    """
    keywords = o.keywords(locals())
    check_outputs(html, json, inputs=sketches)
    with warnings.catch_warnings(record=True) as notices:
        result = jointfair.merge(**keywords)
    for notice in notices:
        typer.echo(f"jointfair: {notice.message}", err=True)
    emit(result, html=html, json=json)
