"""What is learned: actions and the switching between them; how it decodes, runs and is stored."""
