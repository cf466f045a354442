"""The benchmarks that a table can have, each with the protocol that papers use."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from expgen import api
from expgen.errors import ExpgenError
from expgen.evaluation.protocols import Benchmark, Brec, Training, Unseparated
from expgen.formats.downloads import FILES
from expgen.kinds.published_sets import PREFIX
from expgen.metrics import NAMES
from expgen.pyg.datasets.named import load
from expgen.pyg.probing.unseparated import RUNS

_PAIR_FOLDS = "Accuracy over ten folds that keep pairs together."
_PUBLISHED = {
    "exp": Training(
        "EXP",
        f"{_PAIR_FOLDS} There are only three cores, which training has too, and counting 5-walks gives the label.",
        PREFIX + "exp",
        folds=10,
    ),
    "cexp": Training(
        "CEXP",
        f"{_PAIR_FOLDS} It has the cores of EXP, and 1-WL separates half of its pairs.",
        PREFIX + "cexp",
        folds=10,
    ),
    "csl": Training(
        "CSL",
        "Accuracy over five stratified folds. Every test graph is a relabelled copy of a training graph.",
        PREFIX + "csl",
        folds=5,
        epochs=100,
    ),
    "sr25": Training(
        "SR25",
        "Accuracy of 15-way classification. The test graphs are copies of the 15 training graphs.",
        PREFIX + "sr25",
        epochs=300,
    ),
    "graph8c": Unseparated(
        "graph8c",
        f"Pairs of connected 8-node graphs that {RUNS} sets of untrained weights leave unseparated. Lower is better.",
        PREFIX + "graph8c",
    ),
    "brec": Brec("BREC", "Pairs told apart, of 400, under the published rule.", PREFIX + "brec"),
    "triangle": Training(
        "Triangle",
        "ROC-AUC of finding the nodes in triangles. Three test graphs are isomorphic to training graphs.",
        PREFIX + "triangle",
    ),
}
NAMED = (*_PUBLISHED, "count")


def chosen_benchmarks(names: Sequence[str], folder: Path) -> list[Benchmark]:
    """Each is a name, or else a path. `folder` is where a generated dataset goes."""
    found = list(dict.fromkeys(_benchmark(name, folder) for name in names))
    headings = Counter(benchmark.heading for benchmark in found)
    return [replace(one, heading=one.source) if headings[one.heading] > 1 else one for one in found]


def _benchmark(name: str, folder: Path) -> Benchmark:
    if (short := name.lower().removeprefix(PREFIX)) in _PUBLISHED:
        return _PUBLISHED[short]
    if name.lower() == "count":
        made = api.make_count(out=folder / "count", extrapolate=[])
        footnote = (
            "MAE over the deviation in training, for each node's cycles of 3 to 6 nodes. Lower is better. This is not "
            f"a published set, but a generated one, with the digest {made.digest[:12]}: {made.manifest['command']}"
        )
        return Training("Count", footnote, str(made.path))
    if not Path(name).expanduser().exists():
        raise ExpgenError(f"--on takes {', '.join(NAMED)} or the path of a dataset, and there is nothing at {name}")
    data = load(name)
    metric = NAMES[data._target.metric]
    return Training(
        Path(name).resolve().name,
        f"{metric[0].upper()}{metric[1:]} on {data.name}, with the digest {data.digest[:12]}.",
        name,
    )


def file_hashes(source: str) -> dict[str, str]:
    return {
        file.address: file.sha256 for file in FILES.get(source.removeprefix(PREFIX), {}).values() if PREFIX in source
    }
