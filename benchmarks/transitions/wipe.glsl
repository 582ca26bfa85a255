// Both pictures at each pixel's own centre: bound by memory.
uniform float softness; // = 0.2

vec4 transition(vec2 uv) {
    float front = progress * (1.0 + softness);
    return mix(getToColor(uv), getFromColor(uv), smoothstep(front - softness, front, uv.x));
}
