"""The public functions, and the Report that they return."""
