"""Refreshing runs on a schedule, and telling a webhook what has changed."""
