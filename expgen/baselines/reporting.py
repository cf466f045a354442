"""Showing results: scores as text, and learning curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from expgen.store.manifest import Json

METRIC_NAMES = {
    "accuracy": "accuracy",
    "pair_accuracy": "both of a pair",
    "accuracy_exp": "EXP half",
    "accuracy_corrupted": "corrupted half",
    "rocauc": "ROC-AUC",
}


def score_text(metric: str, score: Json | None) -> str:
    if score is None:
        return "-"
    style = ".3f" if metric == "rocauc" else ".1%"
    return format(score["mean"], style) + ("" if score["std"] is None else f" ± {score['std']:{style}}")


def plot_curves(axes: Any, results: Sequence[Json], title: str) -> None:
    """Each model's validation score by epoch, averaged over its folds."""
    for number, result in enumerate(results):
        length = min(len(run["curve"]) for run in result["runs"])
        scores = np.mean([[point["valid"] for point in run["curve"][:length]] for run in result["runs"]], axis=0)
        style = ("-", "--", "-.")[number % 3]  # models that cannot learn all lie on one line
        axes.plot(
            range(1, length + 1),
            scores,
            style,
            marker="o" if length <= 20 else "",
            ms=3,
            label=result["model"],
        )
    metric = METRIC_NAMES[results[0]["metric"]]
    axes.set(xlabel="epoch", ylabel=f"validation {metric}", ylim=(min(0.45, axes.get_ylim()[0]), 1.02))
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.set_title(title, parse_math=False)
    axes.grid(alpha=0.3)
    axes.legend(fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
