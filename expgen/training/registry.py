"""The protocol of each task. It depends on the task alone, so every model gets the same one."""

from expgen.target import Target
from expgen.training.motif.protocol import MOTIF_PROTOCOL
from expgen.training.protocol import Protocol


def protocol_of(target: Target) -> Protocol:
    if target.motif:
        return MOTIF_PROTOCOL
    if target.protocol == "task":
        return Protocol(
            {
                "epochs": 8,
                "batch_size": 16,
                "learning_rate": 3e-3,
                "optimiser": "soap",
                "ranking_loss": target.has_paired_classes,
                "stop_early": True,
                "schedule": "warm-up",
                "validations": 2,
            }
        )
    if target.paired:
        return Protocol(
            {"epochs": 100, "batch_size": 20, "learning_rate": 1e-3, "ranking_loss": True, "stop_early": True}
        )
    if target.metric == "rocauc":
        return Protocol({"epochs": 375, "batch_size": 32, "learning_rate": 1e-2})
    return Protocol({"epochs": 100, "batch_size": 32, "learning_rate": 5e-3})
