"""Episodes in, machine out."""
