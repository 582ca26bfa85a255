// A picture as Shadertoy's textures hold it: sRGB with straight alpha.

uniform sampler2D picture;

vec4 pixel(ivec2 cell) {
    vec4 linear = texelFetch(picture, cell, 0);
    return vec4(pw_linear_to_srgb(linear.rgb / max(linear.a, 1e-6)), linear.a);
}
