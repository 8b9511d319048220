"""Loopback servers that speak as the outside services do."""
