"""Built-in worlds: hand-written machines whose runs are data with a known answer."""
