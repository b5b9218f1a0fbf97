"""Showing that two tokenizers agree, or where they do not: probes, fixtures, check and diff."""
