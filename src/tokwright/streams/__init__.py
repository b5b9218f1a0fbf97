"""Frozen corpora: writing token streams, proving them right, and reading them back."""
