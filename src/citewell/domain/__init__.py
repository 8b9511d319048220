"""The things citewell speaks of. Depends on pydantic alone."""
