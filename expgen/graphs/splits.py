"""The rule that divides a dataset into train, valid and test, and into folds."""

from collections.abc import Mapping, Sized
from dataclasses import dataclass
from typing import Literal

import numpy as np

from expgen.support.arrays import Array, dense_ids, offsets
from expgen.support.errors import ExpgenError, OptionError, whole_number

ALL, MAIN = "all", "main"
STANDARD = ("train", "valid", "test")

Parts = dict[str, Array]
"""The positions of the graphs of each named split."""


@dataclass(frozen=True)
class Division:
    """The rule that divides a dataset.

    Its methods take the graphs' stored positions, and return indices into that array.
    """

    together: int = 1  # so many consecutive graphs are a group, which no split or fold parts
    shares: tuple[int, int, int] = (16, 2, 2)  # of each run of groups: two at a time keep CEXP's alternation
    period: int | None = None  # groups are counted within parts of this size, so that a fold has some of each
    stratified: bool = False  # folds spread each class evenly, since files are often sorted by class
    block_validates: bool = False  # validation is as large as the test block, as in CSL's protocol
    tests_on_training: bool = False  # every graph is in all three parts, as in SR25's protocol
    # Whether cross-validation may mix the given train, valid and test splits.
    pooled: Literal["by default", "on request", "never"] = "by default"
    opens_together: bool = False  # whether PyG opens train, valid and test as one, although they are stored apart

    @property
    def usual_folds(self) -> int | None:
        """The default number of folds, or None for the dataset's own split."""
        return 10 if self.pooled == "by default" and not self.tests_on_training else None

    def require_poolable(self, splits: Parts) -> None:
        if self.pooled == "never" and len(splits.keys() & set(STANDARD)) > 1:
            raise OptionError("this dataset's training and test graphs differ by design, so it has no folds")

    def runs(self, splits: Parts, labels: Array | None, folds: int | None) -> list[Parts]:
        """For each fold, or for the one split: the positions of train, of valid, and then of each test set.

        `labels` has the class of each position, where graphs have classes.
        """
        standard = {name: splits[name] for name in STANDARD if name in splits}
        others = {name: rows for name, rows in splits.items() if name not in STANDARD}
        pool = np.sort(np.concatenate(list((standard or others).values())))

        def divided(rows: Array) -> list[list[Array]]:
            classes = labels[rows] if self.stratified and labels is not None else None
            found = self.folds(rows, classes, folds) if folds else [self.fresh_split(rows, classes)]
            return [[rows[part] for part in division] for division in found]

        if folds or len(standard) < 2 or "train" not in standard:
            self.require_poolable(splits)
            divisions = divided(pool)
        elif len(standard) == 3:
            divisions = [list(standard.values())]
        elif "test" in standard:
            ((train, valid, rest),) = divided(standard["train"])
            divisions = [[np.union1d(train, rest), valid, standard["test"]]]
        elif self.pooled == "by default":
            divisions = divided(pool)
        else:
            second = dense_ids(self.groups(standard["valid"])) % 2 == 1
            divisions = [[standard["train"], standard["valid"][~second], standard["valid"][second]]]
        if not all(len(part) for division in divisions for part in division):
            raise ExpgenError("the dataset is too small to give train, valid and test sets")
        runs = [dict(zip(STANDARD, division, strict=True)) for division in divisions]
        if standard:
            return [run | others for run in runs]
        steps = others if self.period and len(others) > 1 else {}
        return [run | {f"test: {step}": np.intersect1d(run["test"], steps[step]) for step in steps} for run in runs]

    def groups(self, positions: Array) -> Array:
        return np.asarray((positions % self.period if self.period else positions) // self.together)

    def standard_split(self, positions: Array) -> Parts:
        """Return train, valid and test by the fixed rule, under which a longer run keeps every graph in its part."""
        if self.tests_on_training:
            return dict.fromkeys(STANDARD, np.arange(len(positions)))
        return self._parts(self.groups(positions))

    def _parts(self, groups: Array) -> Parts:
        part = np.repeat(range(3), self.shares)[groups % sum(self.shares)]
        return {name: np.flatnonzero(part == index) for index, name in enumerate(STANDARD)}

    def fresh_split(self, positions: Array, labels: Array | None) -> list[Array]:
        """Return train, valid and test for graphs that do not come with all three."""
        if self.tests_on_training:
            return list(self.standard_split(positions).values())
        if self.stratified and not self.block_validates:
            return self.folds(positions, labels, min(10, max(3, len(positions))))[0]
        return list(self._parts(dense_ids(self.groups(positions))).values())

    def folds(self, positions: Array, labels: Array | None, k: int) -> list[list[Array]]:
        groups = self.groups(positions)
        k = whole_number("the number of folds", k, 2)
        if self.tests_on_training:
            raise ExpgenError("this dataset has one graph of each class and tests on them all, so it has no folds")
        total = len(np.unique(groups))
        if self.block_validates and 3 <= k <= total:
            return contiguous_folds(dense_ids(groups) * k // total, k, "blocks")
        if not self.stratified or labels is None:
            return contiguous_folds(groups, k, "pairs" if self.together == 2 else "graphs")
        place, rng = np.zeros(len(labels)), np.random.default_rng(0)
        for members in (np.flatnonzero(labels == label) for label in np.unique(labels)):
            place[members] = (rng.permutation(len(members)) + 0.5) / len(members)
        order = np.argsort(place, kind="stable")
        return [[order[part] for part in fold] for fold in contiguous_folds(order, k, "graphs")]


def consecutive_rows(parts: Mapping[str, Sized]) -> Parts:
    """The positions of each part's graphs, once the parts are joined in order."""
    bounds = offsets(np.array([len(part) for part in parts.values()]))
    return {name: np.arange(bounds[number], bounds[number + 1]) for number, name in enumerate(parts)}


def contiguous_folds(groups: Array, k: int, noun: str) -> list[list[Array]]:
    """Return folds whose test blocks follow the order in which the groups appear.

    Validation is the next ninth of the rest.
    """
    k = whole_number("the number of folds", k, 2)
    _, firsts, inverse = np.unique(groups, return_index=True, return_inverse=True)
    ranks, total = np.argsort(np.argsort(firsts))[inverse], len(firsts)
    if total < max(k, 4 if k == 2 else 3):
        raise ExpgenError(f"{k} folds need more different {noun} than the {total} here")

    def fold(start: int, stop: int) -> list[Array]:
        rest = total - (stop - start)
        after_test = (ranks - stop) % total
        valid = after_test < max(1, rest // 9)
        test = after_test >= rest
        return [np.flatnonzero(mask) for mask in (~valid & ~test, valid, test)]

    return [fold(number * total // k, (number + 1) * total // k) for number in range(k)]
