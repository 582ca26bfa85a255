#version 330
// Four octaves of 3D gradient noise. Corners are hashed by a permutation polynomial, in whole floats.
uniform vec2 size;
uniform float time;
out vec4 color;

float wrap(float x) { return x - floor(x * (1.0 / 289.0)) * 289.0; }
float permute(float x) { return wrap((34.0 * x + 1.0) * x); }

float corner(vec3 cell, vec3 offset) {
    float hash = permute(permute(permute(wrap(cell.z)) + wrap(cell.y)) + wrap(cell.x));
    float row = floor(hash * (1.0 / 7.0)), sheet = floor(row * (1.0 / 7.0));
    return dot(vec3(hash - 7.0 * row, row - 7.0 * sheet, sheet) / 3.0 - 1.0, offset);
}

float lattice(vec3 p) {
    vec3 cell = floor(p), f = fract(p), w = f * f * f * (f * (f * 6.0 - 15.0) + 10.0);
    float sum = 0.0;
    for (int k = 0; k < 8; k++) {
        vec3 side = vec3(k & 1, k >> 1 & 1, k >> 2), weight = mix(1.0 - w, w, side);
        sum += weight.x * weight.y * weight.z * corner(cell + side, f - side);
    }
    return sum;
}

void main() {
    vec3 p = vec3(gl_FragCoord.xy / size.y * 3.3, time);
    float sum = 0.0, amplitude = 0.5;
    for (int octave = 0; octave < 4; octave++) {
        sum += amplitude * lattice(p);
        p = p * 2.03 + 0.37;
        amplitude *= 0.5;
    }
    color = vec4(vec3(0.5 + 0.5 * sum), 1.0);
}
