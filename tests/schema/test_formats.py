"""Every version of every format has a stored file."""

import json

import msgspec
from stored_support import FIXTURES

import jointfair as jf
from jointfair._schema.stored import Stored


def formats(parent=Stored):
    for child in parent.__subclasses__():
        yield from formats(child) if child.__subclasses__() else [child]


def test_every_version_of_every_format_has_a_fixture():
    for name in jf.__all__:  # they are imported on first use
        getattr(jf, name)
    written = {
        (kind.__struct_config__.tag, version + 1)
        for kind in formats()
        for field in msgspec.structs.fields(kind)
        if field.name == "schema_version"
        for version in range(field.default)
    }
    documents = (json.loads(path.read_text("utf-8")) for path in FIXTURES.glob("*.json"))
    assert written == {(each["kind"], each["schema_version"]) for each in documents}
