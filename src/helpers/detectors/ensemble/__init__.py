"""The default detector for rows without labels."""
