"""The same work, written as a user of each other library would write it. Each module imports its own library."""
