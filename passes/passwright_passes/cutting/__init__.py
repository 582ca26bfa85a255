"""What the passes that cut with planes share.

`plane` tells the sides of a plane apart. A cap is made in three steps: `solids` finds which meshes enclose
something, `outline` traces where a plane meets them, and `caps` fills the outlines with triangles.
"""
