"""Learning curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from expgen.data.metrics import NAMES as METRIC_NAMES
from expgen.store.manifest import Json


def plot_curves(axes: Any, results: Sequence[Json], title: str | None, models: Sequence[str] = ()) -> None:
    """Each model's validation score by epoch, averaged over its runs.

    Panels that are given the same list of `models` draw each of them alike.
    """
    models = list(dict.fromkeys([*models, *(result["model"] for result in results)]))
    for result in results:
        number = models.index(result["model"])
        length = min(len(run["curve"]) for run in result["runs"])
        scores = np.mean([[point["valid"] for point in run["curve"][:length]] for run in result["runs"]], axis=0)
        style = ("-", "--", "-.")[number % 3]  # models that cannot learn all lie on one line
        axes.plot(
            [point["epoch"] for point in result["runs"][0]["curve"][:length]],
            scores,
            style,
            color=f"C{number % 10}",
            marker="o" if length <= 20 else "",
            ms=3,
            label=result["model"],
        )
    metric = METRIC_NAMES[results[0]["metric"]]
    axes.set(xlabel="epoch", ylabel=f"validation {metric}")
    if "mae" not in results[0]["metric"]:
        axes.set_ylim(min(0.45, axes.get_ylim()[0]), 1.02)
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.set_title(title or "", parse_math=False)
    axes.grid(alpha=0.3)
    axes.legend(fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
