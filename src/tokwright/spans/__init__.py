"""Where each token came from in the original text, worked out from its id alone."""
