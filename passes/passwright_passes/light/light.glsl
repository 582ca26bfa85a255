// The headlight is two lamps that move with the camera: one on its axis, and one above and to its left.
const vec3 SHOULDER = vec3(-0.48, 0.64, 0.6);

void apply(inout Fragment f) {
    if (!f.lit) return;
    float side = f.front ? 1.0 : -1.0;
    float head = headlight_given ? headlight : directions_count == 0 ? 0.9 : 0.0;
    float lamps = 0.42 * abs(f.view_normal.z) + 0.68 * max(side * dot(f.view_normal, SHOULDER), 0.0);
    vec3 received = vec3(ambient + head * lamps);
#ifdef DIRECTIONAL
    for (int i = 0; i < directions_count; i++) {
        vec3 tint = i < colors_count ? colors[i].rgb : vec3(0.9);
        received += tint * max(side * dot(f.normal, normalize(directions[i])), 0.0);
    }
#endif
    f.color.rgb = f.color.rgb * received + f.emission;
}
