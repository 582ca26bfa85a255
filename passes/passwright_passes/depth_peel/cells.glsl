// For a compute shader that runs once for each pixel in `cells`.

#include "nodes.glsl"

layout(local_size_x = 64) in;

bool find_cell(out ivec2 cell) {
    uint index = (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) * 64u + gl_LocalInvocationID.x;
    uint word = cells[min(index, capacity - 1u)];
    cell = ivec2(word & 0xFFFFu, word >> 16);
    return index < min(unsorted, capacity) && all(lessThan(cell, imageSize(heads)));
}
