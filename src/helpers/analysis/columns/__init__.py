"""What each column of a user's table is, and how it is read."""
