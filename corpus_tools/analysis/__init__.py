"""The measures, their charts and the report."""
