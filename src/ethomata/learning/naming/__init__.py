"""Say what each action does: a name, a line of description, and bouts to look at."""

from ethomata.learning.naming.portraits import name_actions, portrayed

__all__ = ["name_actions", "portrayed"]
