"""`check_solver`: any solver against the certified optimum, on designs made to break it."""
