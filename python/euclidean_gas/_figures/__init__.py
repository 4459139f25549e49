"""What both the figures and the report draw, as plain arrays."""
