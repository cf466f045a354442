"""BREC's protocol for one pair, as its published code runs it (Wang and Zhang 2024)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from expgen.errors import ExpgenError
from expgen.pyg.models.building import built, trainable
from expgen.pyg.models.calling import Convention, Model
from expgen.pyg.models.guarding import called, private_randomness
from expgen.pyg.models.relabelling import Origin
from expgen.pyg.models.weights import borrowed
from expgen.pyg.probing.two_sample import ROUNDING_ULPS
from expgen.randomness import Stream

THRESHOLD = 72.34
EPOCHS = 20

_COPIES = 32
_GRAPHS_A_BATCH = 16
_RATE = _WEIGHT_DECAY = 1e-4
_LOW_LOSS = 0.2
_CLOSE = 1e-6
_RIDGE = 1e-7


class PairResult(NamedTuple):
    number: int
    t_squared: float
    control: float
    with_ridge: float  # T² with 1e-7 added to the covariance's diagonal
    control_with_ridge: float
    above_rounding: bool  # whether the mean outputs differ by more than rounding error
    epochs: int

    @property
    def told_apart(self) -> bool:
        return self.t_squared > THRESHOLD and abs(self.t_squared - self.control) > _CLOSE

    @property
    def unreliable(self) -> bool:
        return self.control >= THRESHOLD

    @property
    def missed_as_exact(self) -> bool:
        """Outputs that never vary have a covariance of 0, and so T² = 0 however far apart they are."""
        return not self.told_apart and self.above_rounding and self.with_ridge > THRESHOLD > self.control_with_ridge


def t_squared(differences: Tensor, ridge: float = 0.0) -> float:
    """For a row for each copy. As in the published code, there is no factor for the number of copies."""
    mean, width = differences.mean(0), differences.size(1)
    covariance = torch.cov(differences.T).reshape(width, width) + ridge * torch.eye(width).to(mean)
    return float(mean @ torch.linalg.pinv(covariance) @ mean)


@dataclass(frozen=True)
class Protocol:
    build: Callable[[], Any]
    convention: Convention
    seed: int
    device: str
    epochs: int

    def __call__(self, number: int, one: Origin, other: Origin) -> PairResult:
        """The result depends on the seed and the pair's number, and on no other pair."""
        with private_randomness(Stream.at(self.seed, "brec", number).word()):
            items = [origin.relabelled_copy() for _ in range(_COPIES) for origin in (one, other)]
            repeated = (one, other)[int(torch.randint(2, ()))]
            controls = [repeated.relabelled_copy() for _ in items]
            model = Model(trainable(built(self.build)), self.convention)
            model.materialise(items[:2])
            with borrowed(model.module):  # if the builder hands out one object again and again
                model.module.to(self.device)
                epochs = self._train(model, items)
                model.module.eval()
                with torch.no_grad():
                    outputs = [
                        torch.cat([model(batch).cpu() for batch in _batches(part)]) for part in (items, controls)
                    ]
        if not all(part.isfinite().all() for part in outputs):
            raise ExpgenError(f"on BREC's pair {number}, the model gave NaN or infinity")
        differences = [part[::2] - part[1::2] for part in outputs]
        rounding = ROUNDING_ULPS * torch.finfo(outputs[0].dtype).eps * outputs[0].abs().max()
        plain, control, with_ridge, control_with_ridge = (t_squared(d, r) for r in (0, _RIDGE) for d in differences)
        above_rounding = bool(differences[0].mean(0).abs().max() > rounding)
        return PairResult(number, plain, control, with_ridge, control_with_ridge, above_rounding, epochs)

    def _train(self, model: Model, items: list[Any]) -> int:
        """Returns the number of epochs that it took."""
        optimiser = torch.optim.Adam(model.module.parameters(), _RATE, weight_decay=_WEIGHT_DECAY, foreach=True)
        schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser)
        model.module.train()
        for epoch in range(1, self.epochs + 1):
            losses = []
            for batch in _batches(items):
                outputs = model(batch)
                loss = functional.cosine_embedding_loss(outputs[::2], outputs[1::2], -outputs.new_ones(1))
                optimiser.zero_grad()
                called("the backward pass", loss.backward)
                optimiser.step()
                losses.append(loss.item())
            if (mean := sum(losses) / len(losses)) < _LOW_LOSS:
                return epoch
            schedule.step(mean)
        return self.epochs


def _batches(items: list[Any]) -> list[list[Any]]:
    return [items[start : start + _GRAPHS_A_BATCH] for start in range(0, len(items), _GRAPHS_A_BATCH)]
