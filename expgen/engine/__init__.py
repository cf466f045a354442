"""The engine proposes, certifies, selects and stores the items of any kind of dataset."""
