"""Reading and writing pictures and models."""
