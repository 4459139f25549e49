"""All that only reads what earlier releases wrote. It is imported when such data is met."""
