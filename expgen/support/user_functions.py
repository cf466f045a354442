"""A user's function of a graph, given in Python or as FILE.py:FUNCTION, with what a manifest records of it."""

import hashlib
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from expgen.support.user_files import Reference


class UserFunction(NamedTuple):
    name: str
    source: Any  # a function, or a `Reference` to one
    sha256: str  # of the file that defines the function

    @classmethod
    def of(cls, source: str | Callable[..., Any]) -> "UserFunction":
        if isinstance(source, str):
            reference = Reference.to(source)
            reference.load()
            name = f"{reference.path.name}:{reference.name}"
            return cls(name, reference, hashlib.sha256(reference.source).hexdigest())
        function = getattr(source, "func", source)
        file = Path(getattr(inspect.getmodule(function), "__file__", None) or "")
        code = file.read_bytes() if file.is_file() else b""
        name = getattr(function, "__name__", type(function).__name__)
        return cls(f"{file.name}:{name}" if code else name, source, hashlib.sha256(code).hexdigest())

    @property
    def record(self) -> dict[str, str]:
        return {"name": self.name, "sha256": self.sha256}

    @property
    def docstring(self) -> str | None:
        """The function's own description as one line, without any section that has an underlined heading."""
        function = self.loaded()
        text = inspect.cleandoc(getattr(function, "func", function).__doc__ or "")
        return " ".join(re.split(r"(?m)^.+\n-{3,}$", text)[0].split()) or None

    def loaded(self) -> Any:
        return self.source.load() if isinstance(self.source, Reference) else self.source
