"""The checks of `verify`, by what they read: files, stored documents, or the corpus."""
