"""How any kind of dataset is made and verified. Begin with task.py."""
