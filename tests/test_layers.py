"""Imports run one way, in every module."""

import ast
from pathlib import Path

import pytest

import jointfair

PACKAGE = Path(jointfair.__file__).parent
EVERYWHERE = {"_errors", "_version", "_limits", "_kernels", "_threads", "_forks"}
SHARED = {
    "_settings": set(),
    "_core": set(),
    "_inference": {"_core"},
    "_io": {"_settings", "_report"},
    "_data": {"_settings", "_io", "_core", "_schema", "_report"},
    "_groups": {"_core", "_inference", "_data", "_schema", "_report"},
    "_report": set(),
    "_schema": {"_settings", "_io", "_report"},
}
# A feature may use any shared layer, and these other features.
FEATURES = {
    "_audit": set(),
    "_compare": {"_audit"},
    "_silos": {"_audit"},
    "_repair": set(),
    "_impact": set(),
    "_performance": set(),
    "_explain": {"_audit"},
    "_alternatives": {"_audit"},
    "_scorer": set(),
    "_dependence": set(),
    "_query": set(),
    "_plan": {"_audit", "_impact", "_performance", "_compare"},
    "_demo": {"_plan"},
}
ALLOWED = {
    **{name: set() for name in EVERYWHERE},
    **SHARED,
    **{name: {*SHARED, *others} for name, others in FEATURES.items()},
    "_loading": {*SHARED, *FEATURES},
    "_head_start": {"_core", "_inference"},
    "_cli": {"_head_start", "_settings", "_io", "_report", "_schema", *FEATURES},
    "__init__": {"_loading", "_schema", *FEATURES},
    "__main__": {"_cli"},
}
MODULES = sorted(path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py"))


def imports(module):
    """Every dotted name that the module imports, inside functions too."""
    for node in ast.walk(ast.parse((PACKAGE / module).read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("module", MODULES, ids=str)
def test_a_module_imports_only_what_its_layer_may(module):
    layer = module.parts[0].removesuffix(".py")
    ours = [name.split(".")[1:] for name in imports(module) if name.startswith("jointfair.")]
    assert {name[0] for name in ours} <= ALLOWED[layer] | EVERYWHERE | {layer}
    if layer == "_cli":  # beyond a feature's settings, a command has only the public names
        assert {name[1] for name in ours if name[0] in FEATURES} <= {"settings"}
    if layer in ("_core", "_inference"):
        assert not {name.split(".")[0] for name in imports(module)} & {"polars", "pandas"}
