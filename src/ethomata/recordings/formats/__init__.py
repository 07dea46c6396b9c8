"""A reader for each format. Each gives drafts: what the file says, before any check or cleaning."""
