"""Readers and writers. Nothing else knows a file format."""
