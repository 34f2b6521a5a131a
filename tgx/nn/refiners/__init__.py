"""Refiners, which replace the tail nodes' rows of a base embedding."""
