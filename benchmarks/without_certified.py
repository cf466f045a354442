"""The expgen command, with a motif dataset's certified pairs left out of training."""

import sys

from expgen.training.task import Task

from expgen.cli import run

all_parts = Task.parts


def parts(task, folds):
    for found in all_parts(task, folds):
        train = found["train"]
        yield found | {"train": train[[bool(task.item(row).construction) for row in train.tolist()]]}


Task.parts = parts
sys.exit(run(sys.argv[1:]))
