#include "layer.glsl"

vec4 apply(sampler2D frame, vec2 uv) {
    ivec2 pixel = ivec2(uv * pw_size);
    vec4 layer = layer_at(pixel);
    return layer + (1.0 - layer.a) * texelFetch(frame, pixel, 0);
}
