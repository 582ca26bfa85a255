#include "../overlay/layer.glsl"

vec3 hard_light(vec3 top, vec3 under) {
    vec3 doubled = 2.0 * top - 1.0;
    return mix(under * (doubled + 1.0), under + doubled - under * doubled, greaterThan(top, vec3(0.5)));
}

vec3 soft_light(vec3 top, vec3 under) {
    vec3 lifted = mix(sqrt(under), under * (4.0 + under * (16.0 * under - 12.0)), lessThanEqual(under, vec3(0.25)));
    vec3 darker = mix(under * under, under, 2.0 * top), lighter = mix(under, lifted, 2.0 * top - 1.0);
    return mix(darker, lighter, greaterThan(top, vec3(0.5)));
}

// How far a straight colour is below white. Subtracting first gives exactly 0 for white at any alpha.
vec3 lack(vec4 pixel) {
    float alpha = max(pixel.a, 1e-6);
    return clamp((alpha - pixel.rgb) / alpha, 0.0, 1.0);
}

// The modes that are defined for straight colours from 0 to 1.
vec3 within_white(vec4 layer, vec4 frame) {
    vec3 top = clamp(layer.rgb / max(layer.a, 1e-6), 0.0, 1.0), under = clamp(frame.rgb / max(frame.a, 1e-6), 0.0, 1.0);
    if (mode == mode_overlay) return hard_light(under, top);
    if (mode == mode_hard_light) return hard_light(top, under);
    if (mode == mode_soft_light) return soft_light(top, under);
    if (mode == mode_color_dodge) return min(under / max(lack(layer), 1.0 / 4096.0), 1.0);
    return max(1.0 - lack(frame) / max(top, 1.0 / 4096.0), 0.0);
}

// The layer's premultiplied colour, blended with the frame's where they overlap.
vec3 blended(vec4 layer, vec4 frame) {
    vec3 top = layer.rgb * frame.a, under = frame.rgb * layer.a;
    vec3 both = min(layer.rgb, layer.a) * min(frame.rgb, frame.a);
    vec3 overlap;
    if (mode == mode_normal) return layer.rgb;
    else if (mode == mode_add) overlap = under + top;
    else if (mode == mode_subtract) overlap = max(under - top, 0.0);
    else if (mode == mode_multiply) overlap = layer.rgb * frame.rgb;
    else if (mode == mode_darken) overlap = min(top, under);
    else if (mode == mode_lighten) overlap = max(top, under);
    else if (mode == mode_difference) overlap = abs(top - under);
    else if (mode == mode_screen) overlap = top + under - both;
    else if (mode == mode_exclusion) overlap = top + under - 2.0 * both;
    else overlap = within_white(layer, frame) * layer.a * frame.a;
    return layer.rgb * (1.0 - frame.a) + overlap;
}

// How much is kept of the layer and of the frame.
vec2 shares(float layer, float frame) {
    if (composite == composite_over) return vec2(1.0, 1.0 - layer);
    if (composite == composite_in) return vec2(frame, 0.0);
    if (composite == composite_out) return vec2(1.0 - frame, 0.0);
    if (composite == composite_atop) return vec2(frame, 1.0 - layer);
    if (composite == composite_copy) return vec2(1.0, 0.0);
    if (composite == composite_xor) return vec2(1.0 - frame, 1.0 - layer);
    if (composite == composite_destination_over) return vec2(1.0 - frame, 1.0);
    if (composite == composite_destination_in) return vec2(0.0, layer);
    if (composite == composite_destination_out) return vec2(0.0, 1.0 - layer);
    if (composite == composite_destination_atop) return vec2(1.0 - frame, layer);
    return vec2(1.0);
}

vec4 apply(sampler2D backdrop, vec2 uv) {
    ivec2 pixel = ivec2(uv * pw_size);
    vec4 layer = layer_at(pixel), frame = texelFetch(backdrop, pixel, 0);
    vec2 share = shares(layer.a, frame.a);
    vec4 result = share.x * vec4(blended(layer, frame), layer.a) + share.y * frame;
    if (composite == composite_plus) result.a = min(result.a, 1.0);
    return result;
}
