"""The release number, which every result's signature carries."""

__version__ = "0.1.0"
