"""The rasterizer, a file for each stage:

soup         every mesh's triangles in one list
project      vertices to the screen
clip         a triangle's outline inside the view
bands        culling, and which triangles reach which rows
scan         a band's fragments, into a `pool`
interpolate  their positions, normals and UVs, from each triangle's `planes`
paint        their colours, from materials and `texture`
settle       dropping them, or laying opaque ones straight on the band
stacks       each pixel's fragments sorted, and blended

Screen coordinates are in samples, with y running down and each sample's centre at whole numbers.
"""
