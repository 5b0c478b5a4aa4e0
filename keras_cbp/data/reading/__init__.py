"""From what the user names to decoded images with matched labels."""
