"""Writing a tokenizer in another format, and proving that its ids stayed the same."""
