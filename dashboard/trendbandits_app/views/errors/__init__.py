"""The error tab."""
