"""Our own engine, in Numba. Importing any module here loads Numba: do so only for bulk work."""
