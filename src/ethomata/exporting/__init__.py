"""A machine in other forms: diagrams, a statechart and a program."""
