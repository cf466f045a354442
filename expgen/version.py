"""Which expgen this is."""

import hashlib
from functools import cache
from pathlib import Path

VERSION = "0.3.0"


def code_on_disk() -> str:
    """Return a digest of the package's code and tables, since two checkouts can have the same version number."""
    package, digest = Path(__file__).parent, hashlib.sha256()
    files = {path.relative_to(package).as_posix(): path for path in package.rglob("*.*")}
    for name in sorted(name for name in files if name.endswith((".py", ".tsv")) and not name.startswith(".")):
        digest.update(name.encode() + b"\0" + files[name].read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


@cache
def code_digest() -> str:
    """Return the digest of the code as this process first found it, which a later upgrade does not change."""
    return code_on_disk()
