"""What is drawn: meshes, their pictures, and the camera."""
