"""The methods that the zero-shot papers compare themselves with."""
