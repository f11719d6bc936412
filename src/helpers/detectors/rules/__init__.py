"""What the rules of IFRSCAD and of the rule book are made of, and how they are worded."""
