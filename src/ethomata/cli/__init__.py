"""The command line: arguments and messages, over the Python verbs."""
