"""The methods with which the IFRSCAD paper compares its own."""
