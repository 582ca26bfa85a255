// tint.glsl with nothing round it: here colours come and go as linear light, premultiplied.

vec4 apply(sampler2D image, vec2 uv) {
    vec4 texel = texelFetch(image, ivec2(gl_FragCoord.xy), 0);
    vec3 stored = pw_linear_to_srgb(texel.a > 0.0 ? texel.rgb / texel.a : vec3(0.0));
    vec3 shown = pw_srgb_to_linear(clamp(0.75 * stored.gbr + 0.25 * vec3(uv, 0.5), 0.0, 1.0));
    return vec4(shown, 1.0) * (keep_alpha ? texel.a : 1.0);
}
