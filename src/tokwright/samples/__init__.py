"""Built-in text, so that no job needs a corpus to get started."""
