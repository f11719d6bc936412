"""ADBench's tables, in two groups: those that the book's detectors were made on, and the rest."""

from helpers.data.catalogue import CATALOGUE

DEVELOPMENT, UNSEEN = "development", "unseen"
ADBENCH = CATALOGUE["adbench"]
