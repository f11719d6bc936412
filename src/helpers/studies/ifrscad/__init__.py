"""The IFRSCAD paper: intuitionistic fuzzy-rough rules."""
