// One triangle round each segment or point. The fragment shader decides which of its samples are covered.

uniform vec4 pw_viewport;
uniform vec3 pw_depth_range;

flat out int pw_v_stroke;
flat out vec4 pw_v_ends;      // on the screen
flat out vec4 pw_v_extent;    // the distances of its ends, and how far they are from its first vertex to its second
flat out ivec2 pw_v_links;

const float PADDING = 0.125;  // samples: more than snapping moves an edge

void main() {
    int stroke = gl_VertexID / 3, corner = gl_VertexID % 3;
    pw_v_stroke = stroke;
    vec4 ends;
    float radius;
    bool shown;
    if (PW_SHAPE == PW_LINE) {
        ivec4 rest = pw_texel(pw_segments, 3 * stroke + 1);
        ends = intBitsToFloat(pw_texel(pw_segments, 3 * stroke));
        pw_v_extent = intBitsToFloat(ivec4(rest.xy, pw_texel(pw_segments, 3 * stroke + 2).xy));
        pw_v_links = rest.zw;
        shown = ends.x < PW_NOWHERE;
        radius = pw_radius + PADDING;
    } else {
        vec4 point = pw_projected(stroke);
        ends = point.xyxy / point.w;
        pw_v_extent = vec4(point.zz, 0.0, 0.0);
        pw_v_links = ivec2(0);
        radius = max(pw_radius, 0.71) + PADDING;  // it covers the sample that it lies in
        shown = point.z >= pw_depth_range.x && point.z <= pw_depth_range.y
            && all(lessThan(abs(ends.xy - pw_viewport.xy - pw_viewport.zw / 2.0), pw_viewport.zw / 2.0 + radius));
    }
    pw_v_ends = ends;

    // The equilateral triangle round a disc, stretched along the segment until it holds the discs at both ends.
    vec2 span = ends.zw - ends.xy;
    float size = length(span);
    vec2 along = size > 1e-3 ? span / size : vec2(1.0, 0.0);
    float wide = 1.7321 * radius + size;
    vec2 offset = corner == 0 ? vec2(-wide, -radius) : corner == 1 ? vec2(wide, -radius) : vec2(0.0, radius);
    if (corner == 2) offset.y = size > 1e-3 ? 3.0 * radius : 2.0 * radius;
    vec2 place = ends.xy + span / 2.0 + along * offset.x + vec2(-along.y, along.x) * offset.y;
    gl_Position = vec4(shown ? (place - pw_viewport.xy) / pw_viewport.zw * 2.0 - 1.0 : vec2(-2.0), 0.0, 1.0);
    gl_ClipDistance[0] = gl_ClipDistance[1] = 1.0;
}
