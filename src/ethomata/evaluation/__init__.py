"""Judge a machine by running it beside the recordings."""
