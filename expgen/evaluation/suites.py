"""A suite is a list of frozen datasets with pinned digests, which a paper can cite by name and version."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path

from expgen.data import open as open_data
from expgen.dataset import Dataset
from expgen.evaluation.protocols.training import Training
from expgen.graphs.splits import STANDARD
from expgen.support.errors import ExpgenError


@dataclass(frozen=True)
class SuiteTask(Training):
    """One task of a suite, whose name is `source`."""

    _: KW_ONLY
    suite: str
    digest: str
    folder: Callable[[bool], AbstractContextManager[Path]]  # which holds the dataset, for a quick or a full run

    def _opened(self) -> Dataset:
        with self.folder(self.quick) as folder:
            data = open_data(folder)
            digest = data.store.computed_digest() if data.store else None
            if not self.quick and digest != self.digest:
                raise ExpgenError(f"{self.source} has the digest {digest}, not the suite's {self.digest}")
            # The table does not show the other splits, which come last.
            splits = {name: data.splits[name] for name in STANDARD}
            return replace(data.with_graphs(data.graphs.take(range(sum(map(len, splits.values()))))), splits=splits)
