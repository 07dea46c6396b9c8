"""Actions from labelled bouts."""

from ethomata.learning.labelled.teaching import actions_from_labels, clamped, teach_actions

__all__ = ["actions_from_labels", "clamped", "teach_actions"]
