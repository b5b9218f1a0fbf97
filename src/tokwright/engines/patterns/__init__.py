"""From split patterns to a table-driven scanner. Nothing here needs Numba."""
