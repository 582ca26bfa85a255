#include "nodes.glsl"

// Otherwise a fragment behind the depth buffer would be stored before it is tested.
layout(early_fragment_tests) in;

uniform uint capacity;

void apply(Fragment f) {
    uint node = atomicAdd(used, 1u) + 1u;
    if (node >= capacity) {
        overflowed = 1u;
        return;
    }
    uint next = imageAtomicExchange(heads, f.cell, node);
    colors[node] = vec4(f.color.rgb * f.color.a, f.color.a);
    links[node] = uvec2(clamp(f.depth, 0.0, 1.0) * DEPTH_STEPS, next);
    triangles[node] = pw_triangle;
}
