"""What any part of expgen may need: errors, options, files, randomness, arrays, Numba and a user's own code."""
