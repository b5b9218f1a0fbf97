"""Results as HTML: one self-contained page, or a fragment for a notebook or the playground."""
