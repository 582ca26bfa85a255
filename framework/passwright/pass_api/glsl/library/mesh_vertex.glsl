uniform vec3 pw_depth_range;
#ifdef PW_CARRIES_UNIFORMS
uniform vec4 pw_lens;
uniform vec2 pw_reach;
uniform float pw_one = 1.0;  // without which the linker would make uniforms of the copies again
#endif

// Every program must give a triangle the very same pixels, since one draw finds the depth and another the colour.
invariant gl_Position;

void main() {
    vec4 p = vec4(pw_position, 1.0);
    gl_Position = vec4(dot(PW_MESH.clip[0], p), dot(PW_MESH.clip[1], p), dot(PW_MESH.clip[2], p), dot(PW_MESH.clip[3], p));
    // These stand in for the near and far planes, whose own test, of z against w, drowns in rounding in a deep view.
    float ahead = pw_depth_range.z > 0.0 ? gl_Position.w : dot(PW_MESH.ahead, p);
    gl_ClipDistance[0] = ahead - pw_depth_range.x;
    gl_ClipDistance[1] = pw_depth_range.y - ahead;
#ifdef PW_DRIVER_DEPTH
    // Clip space has depths from 0 to 1 here. Reversed in perspective, they keep their digits at any distance.
    float near = pw_depth_range.x;
    gl_Position.z = pw_depth_range.z > 0.0 ? near : (ahead - near) / (pw_depth_range.y - near);
#endif

    mat3 rows = mat3(PW_MESH.world[0].xyz, PW_MESH.world[1].xyz, PW_MESH.world[2].xyz);
    vec3 placed = pw_position * rows, from_eye = placed + PW_MESH.from_eye.xyz;
    pw_v_world = placed + vec3(PW_MESH.world[0].w, PW_MESH.world[1].w, PW_MESH.world[2].w);
    pw_v_view = pw_view_axes * from_eye;

    // Along the world's axes, the coordinates of a wide floor add no error to its height.
    vec3 face_normal = pw_turned(pw_face_normal);
    vec3 reach = pw_face_reach * mat3(abs(rows[0]), abs(rows[1]), abs(rows[2]));
    pw_v_plane = vec4(pw_view_axes * face_normal, dot(face_normal, from_eye));
    pw_v_reach = vec2(dot(abs(face_normal), reach + PW_MESH.rounding.xyz / PW_THICKNESS), length(from_eye));
    pw_v_world_error = PW_MESH.placement_error.xyz + reach * PW_WORLD_ERROR;
    pw_v_normal = PW_NORMALS == 1 ? pw_turned(pw_normal) : vec3(0.0);
    pw_v_view_normal = pw_view_axes * pw_v_normal;
    pw_v_flat_normal = face_normal;
    pw_v_triangle = int(PW_MESH.normal[1].w) * 65536 + int(PW_MESH.normal[2].w) + pw_face;
    PW_FEED_VERTEX
#if PW_COLORS
    pw_v_color = pw_color;
#endif
#ifdef PW_CARRIES_UNIFORMS
    pw_v_lens = pw_one * pw_lens;
    pw_v_depth_range = pw_one * pw_depth_range;
    pw_v_view_reach = pw_one * pw_reach;
#endif
#if PW_SLOTS > 1
    pw_mesh_color = PW_MESH.color;
    pw_mesh_constants = PW_MESH.constants;
    pw_mesh_index = int(PW_MESH.normal[0].w);
#elif defined(PW_CARRIES_UNIFORMS)
    pw_v_mesh_color = pw_one * pw_mesh_color;
#endif
}
