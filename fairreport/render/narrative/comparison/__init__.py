"""What a comparison of models says: its first page in `story`, and the rest in `sections`."""
