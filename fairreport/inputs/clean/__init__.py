"""Labels, numbers, dates, ids, totals and filters as people type them, and the ledger of every row."""
