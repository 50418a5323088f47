"""Imports run one way."""

import re
from pathlib import Path

import pytest

import jointfair

BELOW = {
    "_read": set(),
    "_measure": set(),
    "_infer": {"_measure"},
    "_audit": {"_measure", "_infer"},
    "_repair": {"_read", "_measure", "_audit"},
    "_silos": {"_read", "_measure", "_audit"},
    "_present": set(),
    "_api": {"_read", "_measure", "_infer", "_audit", "_repair", "_silos", "_present"},
    "_cli": {"_read", "_repair", "_api"},
}


@pytest.mark.parametrize("layer", BELOW)
def test_a_layer_imports_only_those_below_it(layer):
    files = (Path(jointfair.__file__).parent / layer).glob("*.py")
    source = "".join(path.read_text("utf-8") for path in files)
    imported = set(re.findall(r"(?:from|import) jointfair\.(\w+)", source))
    assert source and imported & BELOW.keys() <= BELOW[layer] | {layer}
