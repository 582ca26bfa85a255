// For a line or a point, what the rasterizer and mesh_vertex.glsl work out for a triangle.

flat in int pw_v_stroke;
flat in vec4 pw_v_ends, pw_v_extent;
flat in ivec2 pw_v_links;

uniform vec3 pw_stroke_error;  // f.world_error

bool pw_missed;  // the sample is not this stroke's
vec4 pw_frag_coord;

vec4 pw_between(vec4 first, vec4 second, float share) {
    return first + share * (second - first);
}

void pw_fill_varyings(int first, int second, float share, vec3 on_sphere, float radius) {
    vec4 start = pw_vertex(first, 0), end = pw_vertex(second, 0);
    mat3 rows = mat3(PW_MESH.world[0].xyz, PW_MESH.world[1].xyz, PW_MESH.world[2].xyz);
    vec3 placed = pw_between(start, end, share).xyz * rows;
    if (PW_SHAPE == PW_SPHERE) {
        pw_v_normal = on_sphere * pw_view_axes;
        placed += radius * pw_v_normal;
    } else if (PW_NORMALS == 1) {
        vec3 normal = pw_turned(pw_vertex(first, PW_NORMAL_COLUMN).xyz);
        pw_v_normal = normal + share * (pw_turned(pw_vertex(second, PW_NORMAL_COLUMN).xyz) - normal);
    } else {
        vec3 back = vec3(0.0, 0.0, 1.0) * pw_view_axes, along = pw_direction((end - start).xyz * rows);
        pw_v_normal = normalize(PW_LEAN * back - along * dot(along, back));
    }
    pw_v_flat_normal = pw_v_normal;
    pw_v_world = placed + vec3(PW_MESH.world[0].w, PW_MESH.world[1].w, PW_MESH.world[2].w);
    pw_v_view = pw_view_axes * (placed + PW_MESH.from_eye.xyz);
    pw_v_world_error = pw_stroke_error;
    pw_v_triangle = int(PW_MESH.normal[1].w) * 65536 + int(PW_MESH.normal[2].w) + pw_v_stroke;
#if PW_COLORS
    pw_v_color = pw_between(pw_vertex(first, 1), pw_vertex(second, 1), share);
#endif
    PW_FEED_STROKE
}

void pw_find_depth() {
    vec3 on_sphere = vec3(0.0);
    vec2 offset;
    ivec2 vertices = ivec2(pw_v_stroke);
    float distance, share = 0.0, radius = 0.0;
    if (PW_SHAPE == PW_LINE) {
        PwSegment segment = PwSegment(pw_v_ends, pw_v_extent.xy, pw_v_links);
        PwTouch touch = pw_touch(segment);
        pw_missed = !pw_is_candidate(touch) || pw_is_beaten(pw_v_stroke, segment, touch.distance);
        offset = touch.offset;
        vertices = 2 * vertices + ivec2(0, 1);
        distance = touch.distance;
        share = pw_v_extent.z + touch.share * (pw_v_extent.w - pw_v_extent.z);
    } else {
        offset = pw_v_ends.xy - gl_FragCoord.xy;
        pw_missed = dot(offset, offset) > pw_radius * pw_radius && max(abs(offset.x), abs(offset.y)) > 0.5;
        distance = pw_v_extent.x;
    }
    if (PW_SHAPE == PW_SPHERE) {
        radius = pw_radius * pw_sample_size(distance);
        on_sphere.xy = -offset / max(pw_radius, PW_SMALLEST_SPHERE);
        on_sphere = normalize(vec3(on_sphere.xy, sqrt(max(1.0 - dot(on_sphere.xy, on_sphere.xy), 0.0))));
        distance -= radius * on_sphere.z;
    }
    pw_fill_varyings(vertices.x, vertices.y, share, on_sphere, radius);
    float near = pw_depth_range.x, span = pw_depth_range.y - near;
    distance = clamp(distance, near, pw_depth_range.y);
    float w = pw_depth_range.z > 0.0 ? distance : 1.0;
    pw_frag_coord = vec4(gl_FragCoord.xy, pw_window_depth((distance - near) / span), 1.0 / w);
    pw_depth_margin = pw_stroke_margin(distance, pw_stroke_reach.x) / span;
    pw_linear_depth = abs(clamp((pw_lift(offset, distance) - near) / span, 0.0, 1.0));
}

#define gl_FragCoord pw_frag_coord
