"""What the report and the labelling page share: a stylesheet, and scripts that draw arenas and logs."""
