"""What the passes that cut with planes share.

`plane` tells the sides of a plane apart, and `extent` finds whether meshes reach a region. A cap is made in steps:

1. `solids` finds which faces enclose something and which are open sheets, from each geometry's `shells`.
2. `crossing` cuts the faces into segments, and `contours` joins those into closed curves.
3. `nesting` tells the contours of cavities from those of bodies.
4. `caps` fills what is left with triangles, and `values` continues the outline's attributes across them.

A mesh that has cells is capped by their `slicing` instead. That, and the `voronoi` cells by which face attributes are
continued, are `tiles`.
"""
