"""Ask a machine "what if": many runs with a change, beside as many without."""
