"""Show a machine at work: the report's page, and animations."""
