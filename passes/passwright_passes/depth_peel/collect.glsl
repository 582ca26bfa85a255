#if PAIRED
#extension GL_EXT_shader_framebuffer_fetch : require
#endif

#include "nodes.glsl"

uniform uint stripe_bits;

const uint SPACING = 32u, RUN_BITS = 8u;  // as in lists.py

// The first of some new nodes, which is a multiple of how many they are.
uint allocate(ivec2 cell, uint nodes) {
#if STRIPED
    // A software driver's threads each take a tile of 64 pixels square, and would fight over the cache line of one
    // counter. So neighbouring tiles count apart, and their runs of nodes alternate in the buffers.
    uint stripe = uint((cell.x >> 6) + 3 * (cell.y >> 6)) & ((1u << stripe_bits) - 1u);
    uint count = min(atomicAdd(used[stripe * SPACING], nodes), capacity), run = count >> RUN_BITS;
    return ((run << stripe_bits | stripe) << RUN_BITS) + (count - (run << RUN_BITS)) + nodes;
#else
    return min(atomicAdd(used[0], nodes), capacity) + nodes;
#endif
}

#if PAIRED
// `heads` is the target, which fragments read and write in turn, with no atomic. So a pixel can also take its nodes two
// at a time. They share a cache line, which halves a CPU's waits for memory when it follows the list.
layout(location = 0) inout uint head;

uint new_node(ivec2 cell) {
    return head != 0u && (head & 1u) == 0u ? head + 1u : allocate(cell, 2u);
}

uint replace_head(ivec2 cell, uint node) {
    uint before = head;
    head = node;
    return before;
}
#else
uint new_node(ivec2 cell) {
    return allocate(cell, 1u);
}

uint replace_head(ivec2 cell, uint node) {
    return imageAtomicExchange(heads, cell, node);
}
#endif

void apply(Fragment f) {
    uint node = new_node(f.cell);
    if (node >= capacity) {
        overflowed = 1u;
        return;
    }
    uint next = node_in(replace_head(f.cell, node));
    uint front = floatBitsToUint(abs(max(pw_linear_depth - pw_depth_margin, 0.0)));
    uint width = uint(findMSB(floatBitsToUint(pw_linear_depth + pw_depth_margin) - front) + 1);
    colors[node] = vec4(f.color.rgb * f.color.a, f.color.a);
    links[node] = uvec2(front, width << NODE_BITS | next);
    details[node] = ivec2(pw_triangle, floatBitsToInt(pw_linear_depth));
}
