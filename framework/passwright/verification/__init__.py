"""Testing passes: generated examples, laws, shrinking and reports. The ranges themselves come from `checker`."""
