// Blending a pixel's nodes, nearest first.

uniform sampler2D behind;
uniform float behind_scale;  // its texels for each sample, along a side
uniform int limit;
#if LIMITED
layout(r32f) writeonly uniform image2D counts;
#endif

struct Front {
    vec4 color;
    int count;
};

void add_under(inout Front front, uint node) {
    vec4 color = colors[node];
    float shows = front.count++ < limit ? 1.0 - front.color.a : 0.0;
    front.color += shows == 0.0 ? vec4(0.0) : shows * color;  // 0 times a hidden NaN would be NaN
}

vec4 finished(Front front, ivec2 cell) {
#if LIMITED
    imageStore(counts, cell, vec4(front.count));
#endif
    return front.color + (1.0 - front.color.a) * texelFetch(behind, ivec2((vec2(cell) + 0.5) * behind_scale), 0);
}
