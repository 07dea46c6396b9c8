"""One module for each command: its docstring is the help, `configure` adds its arguments, and `run` does it.

`run` imports what it needs, so that `--help` loads nothing heavy.
"""
