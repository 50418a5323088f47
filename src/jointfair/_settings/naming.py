"""What a column's name suggests. It only ever prompts a question or a guess that is shown."""

import re

ADVERSE = r"denied|denials?|deny|declined?|rejected|refused"
LOW_IS_GOOD = rf"risk|premium|price|apr|spread|default\w*|{ADVERSE}"


def spaced(title: str) -> str:
    """A column's name as lower-case words: both policyId and policy_id give "policy id"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", title).strip().lower()


def has_word(title: str, pattern: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in spaced(title).split())
