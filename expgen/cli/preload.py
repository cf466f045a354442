"""The server that starts each job's process imports this module, so that no job has to import torch itself."""

import gc

from expgen.placing import place, steps
from expgen.training import experiment, job

__all__ = ["experiment", "job", "place", "steps"]

gc.freeze()  # these imports made many objects that are never freed, and collecting among them would slow each job
