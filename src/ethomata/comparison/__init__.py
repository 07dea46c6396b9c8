"""Groups of recordings under one machine: what differs, with the animal or recording as the unit."""
