// Whether the fragment lies behind the plane by more than rounding can explain.
bool is_behind(Fragment f, vec3 plane_normal, vec3 plane_point) {
    float slack = dot(f.world_error + abs(plane_point) / 1048576.0, abs(plane_normal));
    return dot(f.world - plane_point, plane_normal) < -slack;
}
