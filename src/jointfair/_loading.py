"""Reading a saved result of any kind."""

from typing import get_args

from jointfair._alternatives.result import Alternatives
from jointfair._audit.result import AuditResult
from jointfair._compare.result import Comparison
from jointfair._dependence.result import DependenceResult
from jointfair._explain.result import ExplainResult
from jointfair._impact.result import ImpactResult
from jointfair._io.output import StrPath
from jointfair._performance.result import PerformanceResult
from jointfair._plan.result import PlanResult
from jointfair._query.result import QueryResult
from jointfair._repair.result import RepairResult
from jointfair._schema.kinds import result_of
from jointfair._schema.stored import read_bytes

AnyResult = (
    AuditResult
    | PlanResult
    | ImpactResult
    | PerformanceResult
    | ExplainResult
    | Alternatives
    | Comparison
    | DependenceResult
    | QueryResult
    | RepairResult
)
_PICKLE_MARK = b"\x80"


def load(path: StrPath) -> AnyResult:
    """Read a result that `to_json` or `--json` saved. It needs none of the audited data.

    A query audit that was pickled with jointfair 0.1.0 opens too.

    Returns
    -------
    AuditResult, Comparison or another result
        Of the class that was saved. To insist on one, use its own `load`: `AuditResult.load(path)`.

    Raises
    ------
    InputError
        If the file is damaged, holds something else, or comes from a newer jointfair.
    """
    content = read_bytes(path)
    if content.startswith(_PICKLE_MARK):
        from jointfair._query.progress import from_pickle

        return from_pickle(content, path)
    result: AnyResult = result_of(content, path, get_args(AnyResult))
    return result
