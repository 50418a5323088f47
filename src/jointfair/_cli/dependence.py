"""The command that tests continuous attributes without bands."""

from typing import Annotated

import jointfair
from jointfair._cli import options as o
from jointfair._cli.emit import check_outputs, emit


def dependence(
    data: o.Data,
    score: o.Score,
    sensitive: o.Sensitive,
    bins: Annotated[
        list[str] | None,
        o.flag("zip=codes treats a numeric column as categories.", o.COLUMNS, "COLUMN=codes"),
    ] = None,
    n_permutations: o.NPermutations = 999,
    seed: o.Seed = 0,
    html: o.Html = None,
    json: o.Json = None,
    separator: o.Separator = None,
    encoding: o.Encoding = None,
    decimal: o.Decimal = None,
    sheet: o.Sheet = None,
) -> None:
    """Test whether a score depends on continuous attributes, without banding them.

    jointfair dependence scores.csv --score risk -s age -s income -s sex
    """
    check_outputs(html, json, inputs=[data])
    emit(jointfair.dependence(**o.keywords(locals())), html=html, json=json)
