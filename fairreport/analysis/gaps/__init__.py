"""Compare groups two at a time, and judge each gap once."""
