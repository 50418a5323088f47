"""Whether a table that was given no `cluster` seems to have several rows for each person."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import narwhals as nw
import numpy as np

from jointfair._data.dataset import Categorical, Roles
from jointfair._data.parsing import Parser
from jointfair._data.selection import LazyTable
from jointfair._errors import InputError
from jointfair._io.engines import collect, with_hash
from jointfair._io.frames import to_series
from jointfair._schema.source import PEOPLE
from jointfair._settings.checks import Bins
from jointfair._settings.naming import spaced

_WHOSE = f"({PEOPLE}|policy|household|family|account|contract|cust|pol|hh|p|u)"
_ABROAD = (  # a policy, a contract or a customer, in other European languages
    "(police|polizze|polizza|p[oó]liza|ap[oó]lice|polis|vertrags?|versicherungsschein|contrat|"
    "contratto|contrato|kunden?|klant|cliente)"
)
_NUMBER = "(id|no|nr|n|num|nummer|num[eé]ro)"
_IDENTIFIER = re.compile(
    rf"(.* )?(id|uuid|ssn)( .*)?|id{_WHOSE}|{_WHOSE} ?(id|no|nr|num|number|key|code)|"
    rf"nr|idcode|{PEOPLE}|policy|household|"
    rf"({_NUMBER} ?(de |di )?)?{_ABROAD}( ?{_NUMBER})?|vs ?nr"
)
_MOST_CANDIDATES = 3
_SAMPLE_ROWS = 5_000
_FEWEST = 20  # identifiers that repeat; with fewer, the column is a code for something else
_REPEATS = 0.05  # of the rows. Fewer leave a test's level almost as it was
_CONSTANT = 0.7  # Cohen's kappa between the rows of one identifier; an age band does change


def candidates(header: Sequence[str], in_use: Sequence[int]) -> list[int]:
    """The positions of the columns that are named like an identifier."""
    named = (i for i, title in enumerate(header) if _IDENTIFIER.fullmatch(spaced(title)))
    return [i for i in named if i not in in_use][:_MOST_CANDIDATES]


def checked(table: LazyTable, name: str, roles: Roles, bins: Mapping[str, Bins]) -> Roles:
    """Stops if the column `name` shows people in several rows.

    If each of those is in another slice, nothing is in doubt, and the column becomes the cluster.
    """
    if roles.cluster:
        return roles
    own = Roles(
        attributes=roles.attributes,
        covariates=() if roles.attributes else roles.covariates,
        by=roles.by,
    )
    key, rows = table.keys[name], int(collect(table.frame.select(nw.len())).item())
    blank = nw.col(key).cast(nw.String).fill_null("").str.strip_chars() == ""
    hashed = with_hash(
        table.frame.select(key, *(table.keys[each] for each in own.names)), nw.col(key), "identity"
    )
    # All the rows of a sample of the identifiers.
    chosen = hashed.filter(nw.col("identity") < 2**62 // max(rows // _SAMPLE_ROWS, 1))
    sample = collect(chosen.head(20 * _SAMPLE_ROWS).filter(~blank))
    if not _repeats(identity := sample["identity"].to_numpy()):
        return roles
    series = {each: to_series(each, sample[table.keys[each]]) for each in own.names}
    try:
        coded = Parser(own, bins, table.origin).dataset(series, series)
    except InputError:  # the whole column will show what is wrong with it
        return roles
    for column in coded.attributes + coded.covariates:
        if _holds_constant(
            identity, column.codes if isinstance(column, Categorical) else column.values
        ):
            if coded.by is None or _repeats(identity ^ coded.by.codes):
                raise _ambiguous(name, column.name, roles.takes_cluster)
            whole = collect(table.frame.filter(blank).select(key).head(1)).is_empty()
            return replace(roles, cluster=name) if whole else roles
    return roles


def _repeats(identity: np.ndarray) -> bool:
    counts = np.unique(identity, return_counts=True)[1]
    return (counts > 1).sum() >= _FEWEST and (counts - 1).sum() >= _REPEATS * len(identity)


def _holds_constant(identity: np.ndarray, values: np.ndarray) -> bool:
    """Whether an identifier's rows agree on an attribute, far beyond chance."""
    codes = np.unique(values, return_inverse=True)[1]
    order = np.argsort(identity, kind="stable")
    agree = (np.diff(codes[order]) == 0)[np.diff(identity[order]) == 0].mean()
    chance = ((np.bincount(codes) / len(codes)) ** 2).sum()
    return bool(agree - chance > _CONSTANT * (1 - chance))


def _ambiguous(name: str, attribute: str, takes_cluster: bool) -> InputError:
    typed = name if name.isidentifier() else f'"{name}"'
    together = f"add cluster={name!r} (--cluster {typed})"
    if not takes_cluster:
        together = "keep one row for each, as a sketch cannot take --cluster"
    return InputError(
        f"Column {name!r} looks like an identifier: it repeats, with the same {attribute} each "
        "time. The tests would take each row for another person, and find disparities that are "
        f"not there. If rows that share it belong together, {together}. If they are independent, "
        "add cluster=False (--no-cluster)."
    )
