"""Controllers and detectors on arrays: learn from examples, score, sample. Nothing here knows geometry."""
