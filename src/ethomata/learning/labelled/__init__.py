"""Actions from labelled bouts."""

from ethomata.learning.labelled.teaching import clamped, teach_actions

__all__ = ["clamped", "teach_actions"]
