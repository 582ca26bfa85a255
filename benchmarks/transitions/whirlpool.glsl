// Filtered taps in every direction, behind a branch that neighbouring pixels mostly agree on.
uniform float turns; // = 1.5

vec4 transition(vec2 uv) {
    vec2 arm = (uv - 0.5) * vec2(ratio, 1.0);
    float reach = length(arm);
    if (reach < 0.8) {
        float angle = atan(arm.y, arm.x) + turns * 6.2832 * sin(3.1416 * progress) * pow(1.0 - reach / 0.8, 2.5);
        uv = 0.5 + reach * vec2(cos(angle) / ratio, sin(angle));
    }
    return mix(getFromColor(uv), getToColor(uv), progress);
}
