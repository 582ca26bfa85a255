// Takes the nearest node off each sorted list, as a layer.

#include "cells.glsl"

layout(rgba32f) writeonly uniform image2D color;
layout(r32f) writeonly uniform image2D depth;

void main() {
    ivec2 cell;
    uint node = find_cell(cell) ? node_in(imageLoad(heads, cell).r) : 0u;
    if (node == 0u) return;
    imageStore(color, cell, colors[node]);
    imageStore(depth, cell, vec4(pw_window_depth(uintBitsToFloat(links[node].x))));
    imageStore(heads, cell, uvec4(node_in(links[node].y)));
}
