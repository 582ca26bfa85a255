"""Finding the triangles that overlap another in nearly the same plane: the ones that would z-fight in a depth buffer.

tree     a bounding volume hierarchy over the triangles, eight wide
overlap  the search of that tree, and the test of one triangle against eight
"""
