"""Results on a terminal: one module a job."""
