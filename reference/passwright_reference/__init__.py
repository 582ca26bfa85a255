"""The numba rasterizer and the range arithmetic. Arrays in, arrays out: no OpenGL and no framework."""
