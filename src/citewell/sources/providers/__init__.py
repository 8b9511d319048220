"""Search providers, one to a file, and the code they share."""
