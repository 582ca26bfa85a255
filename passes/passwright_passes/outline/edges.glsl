// How much edge each pixel holds, on the near side of each break in the depth.

bool is_empty(vec2 uv) {
    return pw_depth(uv) > 1.0 - 1.0 / 262144.0;
}

float nearness(vec2 uv) {
    return 1.0 / max(pw_distance(uv), 1e-18);
}

float edge_along(vec2 centre, vec2 direction) {
    vec2 before = (centre - direction) / pw_size, after = (centre + direction) / pw_size;
    if (any(lessThan(before, vec2(0.0))) || any(greaterThan(after, vec2(1.0)))) return 0.0;
    if (is_empty(before) || is_empty(after)) return 1.0;
    float here = nearness(centre / pw_size);
    float bend = ((here - nearness(before)) + (here - nearness(after))) / here;
    return clamp((bend - 0.5 * gap) / (0.5 * gap), 0.0, 1.0);
}

vec4 pixel(ivec2 cell) {
    vec2 centre = vec2(cell) + 0.5;
    if (is_empty(centre / pw_size)) return vec4(0.0);
    return vec4(length(vec2(edge_along(centre, vec2(1.0, 0.0)), edge_along(centre, vec2(0.0, 1.0)))));
}
