"""One module for each kind of input. Each turns a file into pending batches."""
