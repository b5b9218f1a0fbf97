"""The playground: a local page on which to try tokenizers."""
