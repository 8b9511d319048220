"""Giving a checked report back as it came, with a comment on each doubtful statement."""
