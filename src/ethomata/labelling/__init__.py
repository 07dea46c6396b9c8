"""Label bouts in the browser: the files that change, what to label next, and the server of the page."""
