"""How a model was trained, in words, so that a reader can train it again."""

from expgen.store.manifest import Json
from expgen.target import Target
from expgen.text.words import counted

_OPTIMISERS = {"adam": "Adam", "soap": "SOAP"}
_SCHEDULES = {"warm-up": "a warm-up and then a cosine decay", "constant": "no decay"}


def training_text(settings: Json, target: Target) -> str:
    """Describe the `settings` of some scores."""
    size = f"{settings['parameters']:,} parameters"
    if "layers" in settings:
        size = f"{counted(settings['layers'], 'layer')} of width {settings['width']}, {size}"
    if settings.get("rni"):
        size += f", {settings['rni']:.0%} random input features ({settings['distribution']})"
    if settings.get("ids"):
        size += ", unique node ids"

    schedule = _SCHEDULES.get(settings.get("schedule", ""), "a cosine decay")
    text = (
        f"{size}. Trained by {_OPTIMISERS[settings['optimiser']]} for up to {counted(settings['epochs'], 'epoch')}, in "
        f"batches of {settings['batch_size']}, at the learning rate {settings['learning_rate']:g} with {schedule}. "
        f"The loss was {' plus '.join(_losses(settings, target))}."
    )
    if settings.get("stop_early"):
        text += " Training ends early if validation is solved."
    if settings.get("time_budget"):
        text += f" Training was limited to {settings['time_budget']:g} seconds."
    if settings.get("later_attempts"):
        text += " The motif protocol may add further attempts."
    tested = "best on validation" if settings.get("scored", "best") == "best" else "last"
    return f"{text} The weights that were {tested} were tested."


def _losses(settings: Json, target: Target) -> list[str]:
    losses = ["the mean absolute error of the standardised values" if target.values else "cross-entropy"]
    if target.certified and not target.values:
        losses.append(f"cross-entropy on the certified {target.per}s")
    if settings.get("ranking_loss") and target.has_paired_classes:
        losses.append("a ranking loss within each pair")
    return losses + [f"the motif protocol's {name} loss" for name in ("node", "share") if settings.get(f"{name}_loss")]
