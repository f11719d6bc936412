"""The papers' numbers, the verdicts on them, and the book's tables and figures."""

from helpers.report.chapter import Chapter
from helpers.report.sweeps import gather

__all__ = ["Chapter", "gather"]
