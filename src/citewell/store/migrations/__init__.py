"""Alembic migrations. Released ones are never edited."""
