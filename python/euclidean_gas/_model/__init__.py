"""What describes a gas and its record: parameters, functions, states and traces."""
