"""From files, folders, URLs and iterables to batches of documents, on threads or on Ray."""
