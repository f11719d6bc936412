"""The methods with which the F-CBCT paper compares its own."""
