// Arithmetic in a loop that each pixel leaves in its own turn.
uniform vec2 seed; // = vec2(-0.4, 0.6)

vec4 transition(vec2 uv) {
    vec2 z = (uv - 0.5) * vec2(ratio, 1.0) * 2.5;
    int turn = 0;
    for (; turn < 64 && dot(z, z) < 4.0; turn++) z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + seed;
    return float(turn) < 32.0 * progress ? getToColor(uv) : getFromColor(uv);
}
