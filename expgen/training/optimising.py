"""The optimiser, its learning rate, and one step of it."""

import math

import torch
from torch import Tensor, nn

from expgen.models.calling import Instance, NotFiniteError
from expgen.models.devices import has_foreach
from expgen.support.errors import called
from expgen.training.settings import TrainingSettings

_WARM_UP = 0.05  # the share of training in which the rate rises
_LARGEST_PRECONDITIONED = 512


class Optimiser:
    def __init__(self, instance: Instance, settings: TrainingSettings, rate: float) -> None:
        self._weights = [weight for weight in instance.module.parameters() if weight.requires_grad]
        self._foreach = has_foreach(instance.device)
        self._schedule = settings.schedule
        self._rate = rate
        self._copies: list[Tensor] = []  # of the weights, where the optimiser has to work on the CPU
        if settings.optimiser == "adam":
            self._inner: torch.optim.Optimizer = torch.optim.Adam(self._weights, foreach=self._foreach)
            return
        # SOAP (Vyas et al. 2024) magnifies the faint directions of the gradient, in which a pair's graphs differ.
        from pytorch_optimizer import SOAP

        if instance.device.type == "mps":  # which lacks the eigendecomposition that SOAP needs
            self._copies = [nn.Parameter(weight.detach().cpu()) for weight in self._weights]
        self._inner = SOAP(
            self._copies or self._weights,
            betas=(0.9, 0.99),
            weight_decay=0,
            max_precondition_dim=_LARGEST_PRECONDITIONED,
        )

    def step(self, loss: Tensor, done: float) -> None:
        """Take one step. `done` is the share of the schedule that lies behind."""
        rise = min(1, done / _WARM_UP + 0.01) if self._schedule == "warm-up" else 1
        decay = 1 if self._schedule == "constant" else (1 + math.cos(math.pi * min(done, 1))) / 2
        self._inner.param_groups[0]["lr"] = self._rate * rise * decay
        for weight in self._weights:
            weight.grad = None
        called("the backward pass", loss.backward)
        if not nn.utils.clip_grad_norm_(self._weights, 1.0, foreach=self._foreach).isfinite():
            raise NotFiniteError("the gradient is NaN or infinite")
        if self._copies:
            self._step_on_copies()
        else:
            self._inner.step()

    @torch.no_grad()
    def _step_on_copies(self) -> None:
        for weight, own in zip(self._weights, self._copies, strict=True):
            own.copy_(weight)  # training may have gone back to earlier weights
            own.grad = None if weight.grad is None else weight.grad.cpu()
        self._inner.step()
        for weight, own in zip(self._weights, self._copies, strict=True):
            weight.copy_(own)
