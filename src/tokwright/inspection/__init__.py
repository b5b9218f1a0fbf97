"""Looking inside a tokenizer: at one text, at all of Unicode, and for faults."""
