"""The rasterizer, a file for each stage:

soup         every mesh's triangles in one list
project      vertices to the screen
clip         a triangle's outline inside the view
survey       culling, and which rows each triangle reaches
depth        linear depth, and the margin within which fragments tie
cover        the opaque fragment on top at each sample
bands        rows of about equal work, each with its triangles
scan         a band's fragments, into a `pool`; `specks` does the same for tiny triangles
interpolate  their positions, normals and UVs, from each triangle's `planes`
paint        their colours, from materials and `texture`
settle       dropping them, or laying opaque ones straight on the band
waves        the loop of scan, paint and settle, which fills a `target`
stacks       each pixel's fragments sorted, and blended

Screen coordinates are in samples, with y running down and each sample's centre at whole numbers.
"""
