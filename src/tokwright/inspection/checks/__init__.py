"""The audit's checks. Each is a function from a `Subject` to its findings."""
