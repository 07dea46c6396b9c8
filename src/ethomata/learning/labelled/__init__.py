"""Actions from labelled bouts."""

from ethomata.learning.labelled.teaching import actions_from_labels, clamped

__all__ = ["actions_from_labels", "clamped"]
