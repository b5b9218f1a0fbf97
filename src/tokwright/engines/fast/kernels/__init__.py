"""The compiled loops. `pipeline.py` calls the others in order, on the tables of `layout.py`."""
