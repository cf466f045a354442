"""The benchmarks that a table can have, each with the protocol that papers use."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from expgen import api
from expgen.data import open as open_data
from expgen.data.downloads import cache_folder
from expgen.data.published import PREFIX
from expgen.data.substructures import TARGETS
from expgen.data.view import View
from expgen.dataset import Dataset
from expgen.evaluation import motif_suite, task_suite
from expgen.evaluation.protocols.base import Benchmark
from expgen.evaluation.protocols.brec import Brec
from expgen.evaluation.protocols.own_dataset import OwnDataset
from expgen.evaluation.protocols.training import Training
from expgen.evaluation.protocols.unseparated import Unseparated
from expgen.store.manifest import Json
from expgen.support.errors import ExpgenError, OptionError
from expgen.support.options import flag, spelled

_PLAIN = {"ranking_loss": False, "stop_early": False, "schedule": "constant"}
_GNN_RNI = _PLAIN | {"epochs": 500, "scored": "last"}
_TEN_FOLDS = (
    "Accuracy as in Abboud et al. 2021: ten folds that keep pairs together, 500 epochs at a constant rate, and the "
    "last epoch is scored."
)


def _with_degrees(data: Dataset) -> Dataset:
    return replace(data, target=replace(data.target, with_degrees=True))


def _in_file_order(data: Dataset) -> Dataset:
    valid, test, train = np.split(np.arange(len(data)), [len(data) // 12 * 2, len(data) // 12 * 4])
    return replace(_with_degrees(data), splits={"train": train, "valid": valid, "test": test})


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
        settings=_GNN_RNI,
        reported_as=("exp", "accuracy"),
        quoted_remark="Zhao et al. 2022 trained, validated and tested on the same graphs of EXP, without folds.",
    ),
    "exp-split": Training(
        "EXP, fixed split",
        "Accuracy as in Balcilar et al. 2021: the first 200 graphs validate, the next 200 test, and the other 800 "
        "train, for 1,000 epochs at a constant rate. The epoch with the lowest validation loss is scored. Each node "
        "also has its degree as a feature.",
        PREFIX + "exp",
        settings=_PLAIN | {"epochs": 1000, "scored": "lowest loss"},
        adapted=_in_file_order,
    ),
    "exp-unseparated": Unseparated("EXP, unseparated", "EXP", PREFIX + "exp", adapted=_with_degrees),
    "cexp": Training(
        "CEXP",
        f"{_TEN_FOLDS} It has the cores of EXP, and 1-WL separates half of its pairs.",
        PREFIX + "cexp",
        folds=10,
        settings=_GNN_RNI,
    ),
    "csl": Training(
        "CSL",
        "Accuracy over five stratified folds of the graphs of Murphy et al. 2019, with one constant feature. The last "
        "of 100 epochs is scored. Every test graph is a relabelled copy of a training graph.",
        PREFIX + "csl",
        folds=5,
        settings={"epochs": 100, "scored": "last"},
    ),
    "sr25": Training(
        "SR25 accuracy",
        "Accuracy over 15 classes as in Zhao et al. 2022, at the best of 300 epochs. The test graphs are the 15 "
        "training graphs.",
        PREFIX + "sr25",
        settings={"epochs": 300},
        reported_as=("sr25", "accuracy"),
    ),
    "sr25-unseparated": Unseparated(
        "SR25, unseparated", "strongly regular graphs", PREFIX + "sr25", weight_sets=10, adapted=_with_degrees
    ),
    "graph8c": Unseparated("graph8c", "connected 8-node graphs", PREFIX + "graph8c"),
    "brec": Brec(
        "BREC",
        "The pairs told apart, of 400, under the rule of Wang and Zhang 2024. They run ten seeds, 100 to 1000, which "
        "are seeds 0 to 9 here, and leave the epochs, the rate, the batch size, the stopping loss and the weight "
        "decay to each author. A result with any failed reliability check is not valid.",
        PREFIX + "brec",
        reported_as=("brec", "total"),
        quoted_remark="The quoted scores on BREC used stopping losses from 0 to 0.3, and decays from 0 to 0.0001.",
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
    **motif_suite.SUITE,
    **task_suite.SUITE,
}
_GROUPS = {"substructures": list(_COUNTING), "motif": list(motif_suite.SUITE), "tasks": list(task_suite.SUITE)}


def chosen_benchmarks(on: Any, quick: bool, folds: int | None, reading: Json) -> list[Benchmark]:
    """Return the benchmarks of `on`, which is an entry or a list of entries.

    An entry is a path, several names or paths with commas between them, or graphs in memory. `folds` is for the
    user's own datasets, and `reading` has the options for reading their files.
    """
    is_list = isinstance(on, list | tuple) and not any(hasattr(entry, "is_directed") for entry in on[:1])
    entries = [part for entry in (on if is_list else [on]) for part in _parts(entry)]
    for entry in entries:  # before any dataset is made or fetched
        if isinstance(entry, str):
            _require_known(entry)

    found: dict[Any, Benchmark] = {}
    for number, entry in enumerate(entries, 1):
        if isinstance(entry, str):
            one = _named(entry) or OwnDataset.of(
                View.of(open_data(entry, **reading)), Path(entry).resolve().name, entry, folds
            )
        else:
            view = View.of(entry)
            one = OwnDataset.of(view, view.dataset.name, f"dataset {number}", folds)
        found[one.heading, one.source] = one
    given = [name for name, value in (reading | {"folds": folds}).items() if value not in (None, (), "auto")]
    if given and not any(isinstance(one, OwnDataset) for one in found.values()):
        raise OptionError(f"{flag(given[0])} is for a dataset of your own, and each named benchmark fixes that itself")
    headings = Counter(one.heading for one in found.values())
    return [
        replace(one, quick=quick, heading=one.source if headings[one.heading] > 1 else one.heading)
        for one in found.values()
    ]


def _parts(entry: Any) -> list[Any]:
    if not isinstance(entry, str | os.PathLike):
        return [entry]
    text = os.fspath(entry)
    parts = [text] if Path(text).exists() else [part.strip() for part in text.split(",") if part.strip()]
    return [name for part in parts for name in _GROUPS.get(part.lower().removeprefix(PREFIX), [part])]


def _require_known(name: str) -> None:
    if name.lower().removeprefix(PREFIX) not in (*_NAMED, "count") and not Path(name).expanduser().exists():
        grouped = {member for members in _GROUPS.values() for member in members}
        known = ", ".join([*(other for other in _NAMED if other not in grouped), "count", *_GROUPS])
        raise ExpgenError(
            f"{spelled('on')} takes {known}, one task of a group such as motif-swl, or the path of a dataset, and "
            f"there is nothing at {name}"
        )


def _named(name: str) -> Benchmark | None:
    short = name.lower().removeprefix(PREFIX)
    if short in _NAMED:
        return _NAMED[short]
    if short == "count":
        made = api.make_count(out=cache_folder() / "count", extrapolate=[])
        footnote = (
            "MAE over the deviation in training, for each node's cycles of 3 to 6 nodes. Lower is better. This is not "
            f"a published set, but a generated one, with the digest {made.digest[:12]}: {made.manifest['command']}"
        )
        return Training("Count", footnote, str(made.path))
    return None
