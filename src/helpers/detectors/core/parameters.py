"""Constraints on an estimator's parameters: the one use of scikit-learn's private module."""

from sklearn.utils._param_validation import Interval, StrOptions

__all__ = ["Interval", "StrOptions"]
