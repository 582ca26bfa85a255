// Every name here has our prefix, since the shader's own macros are still in force.
vec4 apply(sampler2D pw_frame, vec2 pw_place) {
    vec4 pw_shown = vec4(0.0);
    mainImage(pw_shown, gl_FragCoord.xy);
    // Shadertoy draws to 8 bits, which clips, and shows NaN as black.
    pw_shown = clamp(mix(pw_shown, vec4(0.0), isnan(pw_shown)), 0.0, 1.0);
    return vec4(pw_srgb_to_linear(vec3(pw_shown)), 1.0) * (keep_alpha ? pw_shown[3] : 1.0);
}
