"""IFRSCAD: rules from intuitionistic fuzzy-rough granules."""
