// Blends the lists that resolve.glsl gave up on: long ones, and those with ties.

#include "nodes.glsl"
#include "blend.glsl"
#include "window.glsl"
#include "sort.glsl"

layout(local_size_x = 64) in;
layout(rgba32f) writeonly uniform image2D result;

void main() {
    uint index = (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) * 64u + gl_LocalInvocationID.x;
    if (index >= unsorted) return;
    ivec2 cell = ivec2(cells[index] & 0xFFFFu, cells[index] >> 16);
    uint node = imageLoad(heads, cell).r;
    Front front;
    if (!blend_through_window(node, true, front)) {
        node = sorted(node);
        imageStore(heads, cell, uvec4(node));
        for (front = Front(vec4(0.0), 0); node != 0u; node = links[node].y) add_under(front, node);
        if (node != 0u) unfinished = 1u;
    }
    imageStore(result, cell, finished(front, cell));
}
