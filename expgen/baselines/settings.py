"""Which model to train, and how. The defaults differ by model and by kind of task."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from torch import nn
from torch_geometric.utils import scatter

from expgen.arrays import Array
from expgen.baselines.higher_order import PPGN, ThreeGNN
from expgen.baselines.message_passing import MessagePassing
from expgen.baselines.reference import NETWORKS, RULES
from expgen.errors import OptionError
from expgen.pyg.datasets.transforms import RandomNodeInit
from expgen.pyg.training.task import Task
from expgen.pyg.training.trainer import Recipe
from expgen.target import Target

MESSAGE_PASSING = ("gcn", "gin")
HIGHER_ORDER = {"3gnn": ThreeGNN, "ppgn": PPGN}
MODELS = (*MESSAGE_PASSING, *HIGHER_ORDER, *NETWORKS)

_MAX_NODES = {"3gnn": 160, "ppgn": 600} | dict.fromkeys(NETWORKS, 300)
_TUNABLE = ("distribution", "epochs", "width", "layers", "batch_size", "learning_rate")
# By model, or for GCN, GIN and a user's model by the kind of task.
_DEFAULTS: dict[str, tuple[Any, ...]] = {
    "ppgn": ("normal", 10, 16, 6, 8, 2e-3),
    "3gnn": ("normal", 16, 16, 3, 16, 2e-3),
    **{name: ("normal", 30, 16 if name in RULES else 32, 8, 8, 2e-3) for name in NETWORKS},
    "pairs": ("normal", 100, 64, 8, 20, 1e-3),
    "graphs": ("uniform", 100, 64, 4, 32, 5e-3),
    "node classes": ("uniform", 375, 64, 4, 32, 1e-2),
}
# With node labels to learn from, a few epochs do.
MOTIF_EPOCHS = dict.fromkeys(NETWORKS, 2) | {"slfwl": 6}
_MOTIF_DEFAULTS: dict[str, tuple[Any, ...]] = {
    **dict.fromkeys(MESSAGE_PASSING, ("normal", 10, 64, 6, 16, 2e-3)),
    **dict.fromkeys(HIGHER_ORDER, ("normal", 2, 16, 4, 16, 2e-3)),
    **{name: ("normal", MOTIF_EPOCHS[name], 64, 6, 16, 2e-3) for name in NETWORKS},
    **{name: ("normal", MOTIF_EPOCHS[name], 24, 7 if name == "gswl" else 5, 16, 7e-3) for name in RULES},
}


class Shape(NamedTuple):
    """What a model depends on, where there is no task to train on."""

    name: str
    target: Target
    outputs: int
    num_nodes: Array


@dataclass(frozen=True)
class Settings:
    """A field left at 0 or empty takes its default."""

    model: str
    rni: float = 0.0
    ids: bool = False
    distribution: str = ""
    epochs: int = 0
    width: int = 0
    layers: int = 0
    batch_size: int = 0
    learning_rate: float = 0.0

    @property
    def label(self) -> str:
        name = {"3gnn": "3-GNN"}.get(self.model, self.model.upper() if self.model in MODELS else self.model)
        return name + (f", {100 * self.rni:.3g}% random" if self.rni else ", unique ids" if self.ids else "")

    def completed(self, task: Task | Shape) -> "Settings":
        target, largest = task.target, task.num_nodes.max()
        if target.per_node and self.model in HIGHER_ORDER:
            raise OptionError(f"--model {self.model} classifies graphs, and {task.name} is a node task")
        if largest > _MAX_NODES.get(self.model, largest):
            raise OptionError(
                f"--model {self.model} takes graphs of up to {_MAX_NODES[self.model]} nodes, not {largest}"
            )
        by_task = "node classes" if target.metric == "rocauc" else f"{target.item}s"
        table = _DEFAULTS | (_MOTIF_DEFAULTS if target.node_labels else {})
        defaults = zip(_TUNABLE, table.get(self.model) or table[by_task], strict=True)
        return replace(self, **{name: getattr(self, name) or default for name, default in defaults})

    def recipe(self, task: Task, **others: Any) -> Recipe:
        by_nodes = bool(task.target.node_labels)
        ranking = self.model in _MAX_NODES and not by_nodes
        return Recipe(self.epochs, self.batch_size, self.learning_rate, ranking, short=by_nodes, **others)

    def build(self, task: Task | Shape) -> nn.Module:
        target, classes, features = task.target, task.outputs, len(task.target.node_types)
        if self.model in HIGHER_ORDER:
            return HIGHER_ORDER[self.model](features, classes, width=self.width, layers=self.layers)
        # A graph's count is a sum over its nodes, which mean or max pooling could not carry to larger graphs.
        summed = bool(target.values) and not target.per_node
        shape: dict[str, Any] = {"width": self.width, "layers": self.layers, "node_level": target.per_node or summed}
        shape["node_scores"] = bool(target.node_labels)
        if self.model in NETWORKS:
            model: nn.Module = NETWORKS[self.model](self.model, features, classes, **shape)
        else:
            model = MessagePassing(
                self.model,
                features,
                classes,
                random_dims=RandomNodeInit(share=self.rni, width=self.width).dim,
                distribution=self.distribution,
                id_width=int(task.num_nodes.max()) if self.ids else 0,
                **shape,
            )
        return _SumOverNodes(model, classes) if summed else model


class _SumOverNodes(nn.Module):
    def __init__(self, model: nn.Module, outputs: int) -> None:
        super().__init__()
        self.model, self.scale = model, nn.Linear(outputs, outputs)

    def forward(self, batch: Any) -> Any:
        return self.scale(scatter(self.model(batch), batch.batch, 0, len(batch.ptr) - 1) / 10)
