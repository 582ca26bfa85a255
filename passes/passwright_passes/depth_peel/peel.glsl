uniform usampler2D previous;
uniform sampler2D solid;
uniform bool first;
layout(location = 0) out vec4 color;
layout(location = 1) out uvec2 key;
void apply(Fragment f) {
    key = uvec2(f.depth * 8388608.0, pw_triangle);
    uvec2 last = texelFetch(previous, f.cell, 0).xy;
    if (!first && (key.x < last.x || (key.x == last.x && key.y >= last.y))) discard;
#if HIDDEN
    if (f.depth > texelFetch(solid, f.cell, 0).r + exp2(-23.0)) discard;
#endif
    gl_FragDepth = float(key.x) / 8388608.0;
    color = vec4(f.color.rgb * f.color.a, f.color.a);
}
