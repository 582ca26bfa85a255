// Keeps the fragments that come after the last layer, of which the depth test then picks the first.
// A layer is a depth and a triangle: by depth alone, coplanar fragments would be lost.

uniform usampler2D previous;
uniform sampler2D solid;  // the frame's depth buffer

layout(location = 0) out vec4 color;
layout(location = 1) out uvec2 key;

void apply(Fragment f) {
    float depth = clamp(f.depth, 0.0, 1.0);
    key = uvec2(floatBitsToUint(depth) & 0x7FFFFFFFu, pw_triangle);  // positive floats sort as their bits do
    uvec2 last = texelFetch(previous, f.cell, 0).xy;
    bool peeled = key.x < last.x || (key.x == last.x && key.y >= last.y);
#if HAS_SOLID
    // Its 24 bits may have rounded this very triangle's depth down.
    peeled = peeled || depth > texelFetch(solid, f.cell, 0).r + exp2(-23.0);
#endif
    if (peeled) discard;
#if !SOFTWARE
    // A GPU need not test the very depth that it shows the shader. Mesa does, and is far faster with its early test.
    gl_FragDepth = depth;
#endif
    color = vec4(f.color.rgb * f.color.a, f.color.a);
}
