"""Where documents come from: folders, pages and search providers."""
