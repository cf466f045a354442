"""The benchmarks that a table can have, each with the protocol that papers use."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from expgen import api
from expgen.data import open as open_data
from expgen.data.downloads import cache_folder
from expgen.data.metrics import NAMES
from expgen.data.published import PREFIX
from expgen.data.substructures import TARGETS
from expgen.dataset import Dataset
from expgen.evaluation.motif_suite import SUITE
from expgen.evaluation.protocols import WEIGHT_SETS, Benchmark, Brec, Training, Unseparated
from expgen.support.errors import ExpgenError
from expgen.support.files import PathLike
from expgen.support.options import spelled

_PLAIN = {"ranking_loss": False, "stop_early": False, "schedule": "constant"}
_GNN_RNI = _PLAIN | {"epochs": 500, "scored": "last"}
_TEN_FOLDS = (
    "Accuracy as in Abboud et al. 2021: ten folds that keep pairs together, 500 epochs at a constant rate, and the "
    "last epoch is scored."
)
_UNTRAINED = (
    f"that {WEIGHT_SETS} sets of untrained weights leave unseparated, as in Balcilar et al. 2021. Lower is better."
)


def _in_file_order(data: Dataset) -> Dataset:
    valid, test, train = np.split(np.arange(len(data)), [len(data) // 12 * 2, len(data) // 12 * 4])
    return replace(data, splits={"train": train, "valid": valid, "test": test})


def _counting(name: str) -> Training:
    return Training(
        f"Count {name}",
        "Mean absolute error on the published test split of the 5,000 random graphs of Chen et al. 2020, over the "
        "target's deviation in all graphs. Lower is better. Each target has a model of its own, which is trained for "
        "100 epochs and scored at its best epoch on validation. The file is the copy of Zhang et al. 2024, which could "
        "not be compared with the file that most other papers read.",
        PREFIX + "substructures",
        adapted=lambda data: replace(data, target=replace(data.target, arrays=(name,), values=(name,))),
        reported_as=("substructures", name),
    )


_COUNTING = {f"substructures-{name}": _counting(name) for name in TARGETS}
_NAMED: dict[str, Benchmark] = {
    "exp": Training(
        "EXP",
        f"{_TEN_FOLDS} There are only three cores, which training has too, and counting 5-walks gives the label.",
        PREFIX + "exp",
        folds=10,
        protocol=_GNN_RNI,
        reported_as=("exp", "accuracy"),
    ),
    "exp-split": Training(
        "EXP, fixed split",
        "Accuracy as in Balcilar et al. 2021: the first 200 graphs validate, the next 200 test, and the other 800 "
        "train, for 1,000 epochs at a constant rate. The epoch with the lowest validation loss is scored.",
        PREFIX + "exp",
        protocol=_PLAIN | {"epochs": 1000, "scored": "lowest loss"},
        adapted=_in_file_order,
    ),
    "exp-unseparated": Unseparated("EXP, unseparated", f"The pairs, of 600, {_UNTRAINED}", PREFIX + "exp"),
    "cexp": Training(
        "CEXP",
        f"{_TEN_FOLDS} It has the cores of EXP, and 1-WL separates half of its pairs.",
        PREFIX + "cexp",
        folds=10,
        protocol=_GNN_RNI,
    ),
    "csl": Training(
        "CSL",
        "Accuracy over five stratified folds, with one constant feature. The last of 100 epochs is scored. Every test "
        "graph is a relabelled copy of a training graph.",
        PREFIX + "csl",
        folds=5,
        protocol={"epochs": 100, "scored": "last"},
    ),
    "sr25": Training(
        "SR25 accuracy",
        "Accuracy over 15 classes as in Zhao et al. 2022, at the best of 300 epochs. The test graphs are the 15 "
        "training graphs.",
        PREFIX + "sr25",
        protocol={"epochs": 300},
        reported_as=("sr25", "accuracy"),
    ),
    "sr25-unseparated": Unseparated("SR25, unseparated", f"The pairs, of 105, {_UNTRAINED}", PREFIX + "sr25"),
    "graph8c": Unseparated(
        "graph8c",
        f"The pairs of connected 8-node graphs, with the features [1, degree], {_UNTRAINED}",
        PREFIX + "graph8c",
    ),
    "brec": Brec(
        "BREC",
        "The pairs told apart, of 400, under the rule of Wang and Zhang 2024. They run ten seeds, 100 to 1000, which "
        "are seeds 0 to 9 here, and leave the epochs, the rate and the batch size to each author. A result with any "
        "failed reliability check is not valid.",
        PREFIX + "brec",
        reported_as=("brec", "total"),
    ),
    "triangle": Training(
        "Triangle",
        "ROC-AUC of finding the nodes in triangles, as in Sato et al. 2021. Three test graphs are isomorphic to "
        "training graphs. The 100-node column is not comparable with that paper: the model is trained on "
        "TRIANGLE_train.txt, where the paper trains on TRIANGLE_EX_train.txt.",
        PREFIX + "triangle",
        extrapolation_remark=", other training graphs",
    ),
    **_COUNTING,
    **SUITE,
}
_GROUPS = {"substructures": list(_COUNTING), "motif": list(SUITE)}


def chosen_benchmarks(entries: Sequence[PathLike], quick: bool) -> list[Benchmark]:
    """Return the benchmarks that `--on` names.

    Each entry is a path, or several names or paths with commas between them.
    """
    texts = [os.fspath(entry) for entry in entries]
    parts = [part.strip() for text in texts for part in ([text] if Path(text).exists() else text.split(","))]
    names = [name for part in parts if part for name in _GROUPS.get(part.lower().removeprefix(PREFIX), [part])]
    for name in names:  # before any dataset is made or fetched
        if name.lower().removeprefix(PREFIX) not in (*_NAMED, "count") and not Path(name).expanduser().exists():
            single = [name for name in _NAMED if name not in (*_COUNTING, *SUITE)]
            known = ", ".join([*single, "count", "substructures", "substructures-TARGET", "motif", "motif-STEP"])
            raise ExpgenError(f"{spelled('on')} takes {known} or the path of a dataset, and there is nothing at {name}")
    found = {(one.heading, one.source): one for one in map(_benchmark, names)}.values()
    headings = Counter(benchmark.heading for benchmark in found)
    return [
        replace(one, quick=quick, heading=one.source if headings[one.heading] > 1 else one.heading) for one in found
    ]


def _benchmark(name: str) -> Benchmark:
    if (short := name.lower().removeprefix(PREFIX)) in _NAMED:
        return _NAMED[short]
    if short == "count":
        made = api.make_count(out=cache_folder() / "count", extrapolate=[])
        footnote = (
            "MAE over the deviation in training, for each node's cycles of 3 to 6 nodes. Lower is better. This is not "
            f"a published set, but a generated one, with the digest {made.digest[:12]}: {made.manifest['command']}"
        )
        return Training("Count", footnote, str(made.path))
    data = open_data(name, with_blind=True)
    metric = NAMES[data.target.metric]
    return Training(
        Path(name).resolve().name,
        f"{metric[0].upper()}{metric[1:]} on {data.name}, with the digest {str(data.digest)[:12]}.",
        name,
    )
