"""Find the actions that no label names: cut the tracks finely, then merge what differs too little."""

from ethomata.learning.discovery.discovering import discover_actions, extend_actions

__all__ = ["discover_actions", "extend_actions"]
