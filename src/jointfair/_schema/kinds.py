"""A saved result, as whichever of several classes its `kind` names."""

from collections.abc import Iterable
from typing import TypeVar

from jointfair._errors import InputError
from jointfair._report.text import shorten
from jointfair._schema.stored import Stored, parse_json

One = TypeVar("One", bound=Stored)


def result_of(content: bytes, source: object, classes: Iterable[type[One]]) -> One:
    """`source` is how an error refers to the content."""
    by_kind = {str(each.__struct_config__.tag): each for each in classes}
    document = parse_json(content, source, "--json")
    if not {"schema_version", "kind"} <= document.keys():
        raise InputError(f"{source} is not a jointfair result. Save one with --json or `to_json`.")
    kind = str(document["kind"])
    if kind not in by_kind:
        raise InputError(
            f"{source} is of kind '{shorten(kind, 40)}', but only these load here: "
            f"{', '.join(by_kind)}."
        )
    return by_kind[kind]._of_document(document, source)
