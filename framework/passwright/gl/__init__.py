"""The OpenGL device."""
