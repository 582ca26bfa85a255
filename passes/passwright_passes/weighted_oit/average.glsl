uniform sampler2D colors, weights;

out vec4 result;

void main() {
    ivec2 cell = ivec2(gl_FragCoord.xy);
    vec4 sum = texelFetch(colors, cell, 0);
    vec3 mean = sum.rgb / max(texelFetch(weights, cell, 0).r, 1e-30);
    result = vec4(mean, 1.0) * (1.0 - sum.a);
}
