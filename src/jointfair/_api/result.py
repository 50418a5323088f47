"""The result of an audit."""

from jointfair._api.document import Result


class AuditResult(Result):
    """What `audit` found."""
