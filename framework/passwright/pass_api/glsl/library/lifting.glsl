// Lifting a stroke in front of a surface that it lies on. Distances are along the view, in world units.

// Each holds a surface's distance, the change in that for one sample right and up, and its margin, which is negative on
// a curved mesh. A depth buffer has no margin, and only the size of its slopes.
uniform sampler2D pw_support_0, pw_support_1, pw_support_2;
uniform int pw_supports;       // how many of them count. In a general program, PW_SUPPORTS stands for it
uniform int pw_first_row;      // of the frame, where they hold only a band of it
uniform vec2 pw_stroke_reach;  // of this mesh's coordinates, and the greatest of all the draw's strokes

float pw_sample_size(float distance) {
    return pw_lens.w * (pw_depth_range.z > 0.0 ? distance : 1.0);
}

float pw_stroke_margin(float distance, float reach) {
    float linear = (distance - pw_depth_range.x) / (pw_depth_range.y - pw_depth_range.x);
    return PW_THICKNESS * (pw_reach.x + pw_reach.y * linear + reach);
}

// The distance that a fragment may have at most. `offset` leads to the stroke's centre, which is at `distance`.
float pw_lifted(vec4 surface, vec2 offset, float distance) {
    if (surface.x >= PW_NOWHERE) return distance;
    vec2 slope = surface.yz;
    float size = pw_sample_size(surface.x), steepness = length(vec3(slope / size, 1.0));
    float clearance = PW_CLEAR_SURFACE * abs(surface.w) + PW_CLEAR_SLOPE * (abs(slope.x) + abs(slope.y))
        + PW_CLEAR_STROKE * pw_stroke_margin(surface.x, pw_stroke_reach.y);
    float in_plane = surface.w == 0.0 ? dot(slope, abs(offset)) : dot(slope, offset);
    if (pw_depth_range.z > 0.0) in_plane *= distance / surface.x;
    float sunk = pw_stroke_margin(surface.x, pw_stroke_reach.x);
    if (surface.w <= 0.0) sunk += pw_radius * size * min(PW_BEND * steepness, 1.0);
    return distance - surface.x <= in_plane + sunk * steepness + clearance ? surface.x - clearance : distance;
}

float pw_lift(vec2 offset, float distance) {
    float least = distance;
    ivec2 cell = ivec2(gl_FragCoord.xy) - ivec2(0, pw_first_row);
    for (int i = 0; i < (PW_SHAPE == PW_SPHERE ? 0 : PW_SUPPORTS); i++) {
        vec4 surface = i == 0 ? texelFetch(pw_support_0, cell, 0)
            : i == 1 ? texelFetch(pw_support_1, cell, 0) : texelFetch(pw_support_2, cell, 0);
        least = min(least, pw_lifted(surface, offset, distance));
    }
    return least;
}
