"""tokwright against its peers. From the checkout: `python -m benchmarks [SUITE]`."""
