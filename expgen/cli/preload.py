"""The server that starts each job's process imports this module, so that no job has to import torch itself."""

import gc

from expgen.placing import place
from expgen.training import cross_validation

__all__ = ["cross_validation", "place"]

gc.freeze()  # these imports made many objects that are never freed, and collecting among them would slow each job
