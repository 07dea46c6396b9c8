"""Watch agents, and get back the state machine that runs them."""
