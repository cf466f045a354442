"""The server that starts each job's process imports this module, so that no job has to import torch itself."""

import gc
from importlib import import_module

# These imports make many objects that are never freed. Collecting among them would slow the imports and the jobs.
gc.disable()
import_module("expgen.training.job")
import_module("expgen.placing.steps")
gc.freeze()
gc.enable()
