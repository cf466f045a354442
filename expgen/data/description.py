"""What a stored dataset claims, in words. A kind that this release does not know gets no such words."""

from collections.abc import Iterator

from expgen.store.manifest import Json
from expgen.tasks.kinds.registry import KINDS
from expgen.tasks.mechanism.invariants import invariant_claims


def statements(manifest: Json) -> list[str]:
    kind = KINDS.get(manifest["kind"])
    return list(kind.describe(manifest)) if kind else []


def own_label(manifest: Json) -> Json | None:
    """Return the record of the label's function, if the label is its author's own."""
    label = manifest["options"].get("label")
    return label if isinstance(label, dict) else None


def label_claim(record: Json) -> str:
    return f"every label is the value of {record['name']} (file SHA-256 {record['sha256'][:12]})"


def condition_claims(manifest: Json) -> Iterator[tuple[Json, str]]:
    """Yield each function of `--where` that the manifest records, and what is claimed of it."""
    for record in manifest["options"].get("where", ()):
        if isinstance(record, dict):
            yield record, f"every graph is in the class {record['name']} (file SHA-256 {record['sha256'][:12]})"


def function_claims(manifest: Json) -> Iterator[str]:
    """Yield the claims that only a function of the author's can check."""
    if record := own_label(manifest):
        yield label_claim(record)
    yield from (claim for _, claim in (*invariant_claims(manifest), *condition_claims(manifest)))
