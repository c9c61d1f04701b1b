"""What the hiring profiles add: New York City's tables and public summary, and the employment tests by job."""
