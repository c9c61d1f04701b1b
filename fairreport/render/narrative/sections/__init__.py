"""An audit's report as a Document. Each module here gives one section's blocks."""
