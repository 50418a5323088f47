"""Audit a model's score across several sensitive attributes at once."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from jointfair._errors import InputError
from jointfair._version import __version__

if TYPE_CHECKING:
    from jointfair._api.audit import audit, joint_disparity
    from jointfair._api.compare import compare
    from jointfair._api.demo import demo_table
    from jointfair._api.dependence import dependence, hsic
    from jointfair._api.query import QueryError, query_audit
    from jointfair._api.repair import BarycenterRepair
    from jointfair._api.result import AuditResult, Comparison, load
    from jointfair._api.scorer import disparity_scorer
    from jointfair._api.silos import merge, sketch

# Names load on first use, so that `jointfair --help` never waits for Numba or Polars.
_HOMES = {
    "audit": "audit",
    "joint_disparity": "audit",
    "compare": "compare",
    "demo_table": "demo",
    "dependence": "dependence",
    "hsic": "dependence",
    "query_audit": "query",
    "QueryError": "query",
    "AuditResult": "result",
    "Comparison": "result",
    "load": "result",
    "BarycenterRepair": "repair",
    "disparity_scorer": "scorer",
    "sketch": "silos",
    "merge": "silos",
}

__all__ = [
    "AuditResult",
    "BarycenterRepair",
    "Comparison",
    "InputError",
    "QueryError",
    "__version__",
    "audit",
    "compare",
    "demo_table",
    "dependence",
    "disparity_scorer",
    "hsic",
    "joint_disparity",
    "load",
    "merge",
    "query_audit",
    "sketch",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'jointfair' has no attribute {name!r}")
    return getattr(import_module(f"jointfair._api.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
