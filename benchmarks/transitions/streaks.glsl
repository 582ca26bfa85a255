// Many filtered taps in a loop.
uniform vec2 sweep; // = vec2(0.08, 0.02)

vec4 transition(vec2 uv) {
    vec4 total = vec4(0.0);
    for (int tap = 0; tap < 12; tap++) {
        vec2 place = uv + sweep * progress * (float(tap) / 11.0 - 0.5);
        total += mix(getFromColor(place), getToColor(place), progress);
    }
    return total / 12.0;
}
