"""The public verbs, and the model that they share."""
