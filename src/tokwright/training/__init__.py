"""Training, extending and pruning tokenizers."""
