"""What page one, the findings and the advice say."""
