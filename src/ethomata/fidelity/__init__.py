"""Make a learned machine behave like its recordings when it runs, and not only one step ahead."""
