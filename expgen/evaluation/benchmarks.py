"""The benchmarks that a table can have, each with the protocol that papers use."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from expgen import api
from expgen.data import open as open_data
from expgen.data.downloads import cache_folder
from expgen.data.published import PREFIX
from expgen.errors import ExpgenError
from expgen.evaluation.protocols import WEIGHT_SETS, Benchmark, Brec, Training, Unseparated
from expgen.files import PathLike
from expgen.metrics import NAMES
from expgen.options import spelled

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
        protocol={"epochs": 100},
    ),
    "sr25": Training(
        "SR25",
        "Accuracy of 15-way classification. The test graphs are copies of the 15 training graphs.",
        PREFIX + "sr25",
        protocol={"epochs": 300},
    ),
    "graph8c": Unseparated(
        "graph8c",
        f"Pairs of connected 8-node graphs that {WEIGHT_SETS} sets of untrained weights leave unseparated. "
        "Lower is better.",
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


def chosen_benchmarks(entries: Sequence[PathLike], quick: bool) -> list[Benchmark]:
    """Each entry is a path, or some names or paths with commas between them."""
    texts = [os.fspath(entry) for entry in entries]
    names = [part.strip() for text in texts for part in ([text] if Path(text).exists() else text.split(","))]
    found = {(one := _benchmark(name)).source: one for name in filter(None, names)}.values()
    headings = Counter(benchmark.heading for benchmark in found)
    return [
        replace(one, quick=quick, heading=one.source if headings[one.heading] > 1 else one.heading) for one in found
    ]


def _benchmark(name: str) -> Benchmark:
    if (short := name.lower().removeprefix(PREFIX)) in _PUBLISHED:
        return _PUBLISHED[short]
    if name.lower() == "count":
        made = api.make_count(out=cache_folder() / "count", extrapolate=[])
        footnote = (
            "MAE over the deviation in training, for each node's cycles of 3 to 6 nodes. Lower is better. This is not "
            f"a published set, but a generated one, with the digest {made.digest[:12]}: {made.manifest['command']}"
        )
        return Training("Count", footnote, str(made.path))
    if not Path(name).expanduser().exists():
        raise ExpgenError(
            f"{spelled('on')} takes {', '.join(NAMED)} or the path of a dataset, and there is nothing at {name}"
        )
    data = open_data(name, with_blind=True)
    metric = NAMES[data.target.metric]
    return Training(
        Path(name).resolve().name,
        f"{metric[0].upper()}{metric[1:]} on {data.name}, with the digest {str(data.digest)[:12]}.",
        name,
    )
