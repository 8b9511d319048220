"""A person's changes to a finished report, each of which makes a revision."""
