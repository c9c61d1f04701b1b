"""What a search for alternatives says: its first page in `story`, and the rest in `sections`."""
