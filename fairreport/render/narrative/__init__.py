"""From an Audit to what its report says. Python chooses each message; templates/locales holds the words."""
