"""What the passes that cut with planes share: the side of a plane, and the caps."""
