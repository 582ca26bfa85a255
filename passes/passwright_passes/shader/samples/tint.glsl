// What `verify` runs the `shader` pass on. It shows the picture that its host gives it, and where each pixel is.

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec4 texel = texelFetch(iChannel0, ivec2(fragCoord), 0);
    fragColor = vec4(mix(texel.gbr, vec3(fragCoord / iResolution.xy, 0.5), 0.25), texel.a);
}
