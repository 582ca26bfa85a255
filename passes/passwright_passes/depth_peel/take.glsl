// Takes the nearest node off each list, as a layer.

#include "nodes.glsl"
#include "sort.glsl"

uniform bool first;

layout(location = 0) out vec4 color;
layout(location = 1) out vec4 depth;

void main() {
    ivec2 cell = ivec2(gl_FragCoord.xy);
    uint node = sorted(first ? imageLoad(heads, cell).r : 0u);
    if (!first) node = imageLoad(heads, cell).r;
    if (node == 0u) discard;
    color = colors[node];
    depth = vec4(float(links[node].x) / DEPTH_STEPS);
    imageStore(heads, cell, uvec4(links[node].y));
}
