"""What all results share: each is a frozen wrapper around one JSON document."""

import json
from dataclasses import dataclass
from typing import Any

from jointfair._output import StrPath, write_text


@dataclass(frozen=True, repr=False)
class Result:
    _document: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        """A copy of the whole result, in the documented JSON layout."""
        return json.loads(self.to_json())

    def to_json(self, path: StrPath | None = None) -> str:
        """The result as strict JSON, also written to `path` if given."""
        text = json.dumps(self._document, allow_nan=False)
        if path is not None:
            write_text(path, text + "\n")
        return text
