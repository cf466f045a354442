"""Opening the manifests of earlier releases, which hold no `Target`. Their files are never changed."""

from expgen.store.manifest import Json
from expgen.tasks.kinds.registry import KINDS


def migrated(manifest: Json) -> Json:
    """Return a manifest as this release would have written it. For an earlier one, its kind supplies what it lacks."""
    return manifest if "target" in manifest and "about" in manifest else KINDS[manifest["kind"]].described(manifest)
