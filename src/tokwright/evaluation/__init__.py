"""Measuring and comparing tokenizers on a corpus."""
