"""The release. Models, reports and exports record it."""

__version__ = "0.1.0"
