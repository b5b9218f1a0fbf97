"""Results as terminal text, CSV, Markdown and HTML."""
