"""What the site says: a record of each audit, how each model stands, and the two kinds of page."""
