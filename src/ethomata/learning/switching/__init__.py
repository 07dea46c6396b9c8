"""Learn the states of a machine and the rules that switch between them."""

from ethomata.learning.switching.rounds import learn_switching

__all__ = ["learn_switching"]
