"""The one error that users are expected to meet, and the phrases that its messages share."""

import difflib
import re
import shlex
from collections.abc import Iterable


class InputError(ValueError):
    """The data or a setting cannot be used. The message names the cause and the remedy."""


def option(name: str) -> str:
    """A setting as both kinds of user know it: `min_cell` (--min-cell)."""
    return f"`{name}` (--{'seed' if name == 'rng' else name.replace('_', '-')})"


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence, with its leading space, that offers the closest choice; or nothing."""
    by_case = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word.casefold(), by_case, n=1)
    return f" Did you mean {by_case[close[0]]!r}?" if close else ""


def flag(setting: str, column: str, value: str) -> str:
    """As it would be typed: --bins age=30,45."""
    text = f"{column}={value}"
    if re.fullmatch(r"[\w.,=/-]+", text):
        return f"--{setting} {text}"
    special = re.search(r'["$`!\\]', text)  # to a shell, even between double quotes
    return f"--{setting} " + (shlex.quote(text) if special else f'"{text}"')
