"""What `detect` writes: scores, alerts, reasons and the report."""
