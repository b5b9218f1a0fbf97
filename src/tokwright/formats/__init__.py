"""Tokenizer files to and from a Spec: one module a format."""
