"""Run machines as agents."""
