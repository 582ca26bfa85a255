#include "nodes.glsl"

uniform uint stripe_bits;

const uint SPACING = 32u, RUN_BITS = 8u;  // as in lists.py

uint new_node(ivec2 cell) {
#if STRIPED
    // A software driver's threads each take a tile of 64 pixels square, and would fight over the cache line of one
    // counter. So neighbouring tiles count apart, and their runs of nodes alternate in the buffers.
    uint stripe = uint((cell.x >> 6) + 3 * (cell.y >> 6)) & ((1u << stripe_bits) - 1u);
    uint count = min(atomicAdd(used[stripe * SPACING], 1u), capacity), run = count >> RUN_BITS;
    return ((run << stripe_bits | stripe) << RUN_BITS) + (count - (run << RUN_BITS)) + 1u;
#else
    return min(atomicAdd(used[0], 1u), capacity) + 1u;
#endif
}

void apply(Fragment f) {
    uint node = new_node(f.cell);
    if (node >= capacity) {
        overflowed = 1u;
        return;
    }
    uint next = node_in(imageAtomicExchange(heads, f.cell, node));
    uint front = floatBitsToUint(abs(max(pw_linear_depth - pw_depth_margin, 0.0)));
    uint width = uint(findMSB(floatBitsToUint(pw_linear_depth + pw_depth_margin) - front) + 1);
    colors[node] = vec4(f.color.rgb * f.color.a, f.color.a);
    links[node] = uvec2(front, width << NODE_BITS | next);
    details[node] = ivec2(pw_triangle, floatBitsToInt(pw_linear_depth));
}
