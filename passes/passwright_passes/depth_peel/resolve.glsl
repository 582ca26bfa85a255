// Blends each short list over the frame, and leaves the others to repair.glsl.

#include "nodes.glsl"
#include "blend.glsl"
#include "window.glsl"

uniform usampler2D first_nodes;  // `heads`, which is faster to read as a texture

vec4 pixel(ivec2 cell) {
    Front front = Front(vec4(0.0), 0);
    uint node = node_in(texelFetch(first_nodes, cell, 0).r);
    if (LAYERS == 1 ? node != 0u : !blend_through_window(node, 0u, front)) {
        uint index = atomicAdd(unsorted, 1u);
        if (index < capacity) cells[index] = uint(cell.y << 16 | cell.x);
    }
    return finished(front, cell);
}
