"""A suite is a list of frozen recipes with pinned digests, which a paper can cite by name and version."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace

from expgen.data import open as open_data
from expgen.data.downloads import cache_folder
from expgen.dataset import Dataset
from expgen.engine.build import MadeDataset
from expgen.evaluation.protocols.training import Training
from expgen.graphs.splits import STANDARD
from expgen.support.errors import ExpgenError
from expgen.text.terminal import progress_bars

PAIRS, SEED = 2400, 0
_QUICK_PAIRS = 96


@dataclass(frozen=True)
class SuiteTask(Training):
    """One task of a suite, whose name is `source`. The dataset is made on first use, and kept in the user's cache."""

    _: KW_ONLY
    suite: str
    version: int
    digest: str
    make: Callable[..., MadeDataset]

    def _opened(self) -> Dataset:
        folder = cache_folder() / f"{self.suite}-{'quick' if self.quick else self.version}" / self.source
        options = {"pairs": _QUICK_PAIRS if self.quick else PAIRS, "seed": SEED, "out": folder}
        with progress_bars() as progress:
            try:
                self.make(**options, progress=progress)
            except ExpgenError:  # a damaged copy in the cache is nobody's work
                self.make(**options, progress=progress, force=True)
        data = open_data(folder)
        digest = data.store.computed_digest() if data.store else None
        if not self.quick and digest != self.digest:
            raise ExpgenError(f"{folder} has the digest {digest}, not the suite's {self.digest}: delete it")
        splits = {name: data.splits[name] for name in STANDARD}  # the table does not show the others, which come last
        return replace(data.with_graphs(data.graphs.take(range(sum(map(len, splits.values()))))), splits=splits)
