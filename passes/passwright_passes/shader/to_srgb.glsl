// A picture as Shadertoy's textures hold it: sRGB with straight alpha.

uniform sampler2D picture;

vec4 pixel(ivec2 cell) {
    vec4 linear = texelFetch(picture, cell, 0);
    vec3 encoded = pw_linear_to_srgb(linear.rgb / max(linear.a, 1e-6));
    // Rounding must not take white past 1.
    return vec4(mix(encoded, min(encoded, 1.0), lessThanEqual(linear.rgb, linear.aaa)), linear.a);
}
