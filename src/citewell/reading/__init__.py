"""Bytes to documents, documents to passages, text to sentences."""
