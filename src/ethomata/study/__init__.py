"""The study: what the user knows about the world, and the triggers to ask of it."""
