"""The public interface as plain data, to compare with what was released."""

import dataclasses
import inspect
import json
import shlex

import expgen
from expgen import pyg, wl
from expgen.cli import expgen as command_line

# Each runs in an empty folder, in this order.
JSON_COMMANDS = [
    "make-exp --pairs 20 --corrupt 0.5 --extrapolate 70:72x1 --out pairs",
    "make-exp --family searched --no-balance --pairs 3 --out searched",
    "make-exp --family tseitin --level 2 --pairs 3 --out tseitin",
    "make-triangle --graphs 4 --out nodes",
    "encode examples/formulas --out formulas",
    "info pairs",
    "verify pairs",
    "verify nodes",
    "audit pairs",
    "audit nodes",
    "compare pairs --pair 1",
    "baseline pairs --epochs 1 --layers 1",
    "make-ladder --pairs 1 --step 3-fwl --max-nodes 20 --out ladder",
    "make-csl --nodes 11 --skip 2 --skip 3 --copies 1 --out csl",
    "make-count --graphs 2 --extrapolate none --out counts",
    "audit counts",
    "baseline counts --epochs 1 --layers 1",
    "verify examples/published",
    "score examples/published-key.json entry.csv",
]


def parameters(function):
    """Such as ["g", "level=1", "*node_attr=None"], where * marks a keyword-only parameter."""
    marks = {"KEYWORD_ONLY": "*", "VAR_KEYWORD": "**", "VAR_POSITIONAL": "..."}
    return [
        marks.get(entry.kind.name, "") + name + ("" if entry.default is entry.empty else f"={entry.default!r}")
        for name, entry in inspect.signature(function).parameters.items()
        if name not in ("self", "cls")
    ]


def class_members(path, kind):
    found = (
        {f"{path}.{field.name}": None for field in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else {}
    )
    for owner in kind.__mro__:
        for name in vars(owner) if owner.__module__.startswith("expgen") else ():
            if not name.startswith("_"):
                member = getattr(kind, name)
                found[f"{path}.{name}"] = parameters(member) if inspect.isroutine(member) else None
    return found


def python_names(results):
    """`results` holds an instance of each class that a public function returns, by that function's name."""
    found = {}
    for module in (expgen, wl, pyg):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            is_error = isinstance(value, type) and issubclass(value, Exception)
            found[path] = parameters(value) if callable(value) and not is_error else None
            if isinstance(value, type):
                found |= class_members(path, value)
    for name, result in results.items():
        found |= class_members(f"{name}()", type(result))
        found |= {f"{name}().{attribute}": None for attribute in vars(result) if not attribute.startswith("_")}
    return found


def flags():
    def shape(option):
        if getattr(option, "is_flag", False):
            return "switch"
        return "repeatable" if option.multiple or option.nargs == -1 else "one value"

    return {
        f"{name} {flag}": shape(option)
        for name, command in command_line.commands.items()
        for option in command.params
        for flag in option.opts
    }


def key_paths(value, path=""):
    if isinstance(value, list):
        return {found for item in value for found in key_paths(item, f"{path}[]")}
    if not isinstance(value, dict):
        return {path}
    # These are keyed by data, such as sizes or the names of statistics.
    if path.endswith(("statistics", "when_satisfiable")) or (value and all(key.isdigit() for key in value)):
        return {path}
    return {path} | {found for key, item in value.items() for found in key_paths(item, f"{path}.{key}")}


def json_keys(cli):
    with open("entry.csv", "w") as file:
        file.writelines(f"{item.id},1\n" for item in pyg.load("examples/published", "test"))
    return {
        command: sorted(key_paths(json.loads(cli("", *shlex.split(command), "--json").out)) - {""})
        for command in JSON_COMMANDS
    }


def results():
    import torch
    from models import Stock

    made = expgen.make_exp(2, out="two")
    dataset = pyg.ExpDataset(made)
    return {
        "make_exp": made,
        "certify": expgen.certify([[1]], [[1], [-1]]),
        "probe": pyg.probe(lambda batch: torch.zeros(batch.num_graphs), dataset),
        "ExpDataset": dataset,
        "cross_validate": pyg.cross_validate(lambda: Stock(2, outputs=2), expgen.make_exp(4, out="four"), 2, epochs=1),
        "Evaluator": pyg.Evaluator(),
        "RandomNodeInit": pyg.RandomNodeInit(1),
    }
