layout(location = 0) in vec3 pw_position;
layout(location = 1) in vec3 pw_normal;  // the vertex's own, or that of the triangle that it is the last of
layout(location = 2) in vec4 pw_color;
layout(location = 3) in vec2 pw_uv;
layout(location = 4) in vec2 pw_emission_uv;
layout(location = 5) in int pw_slot;
layout(location = 6) in int pw_face;

// Every program must put a triangle at the very same depth, or a later draw of it could fail the depth test.
invariant gl_Position;

#if PW_SLOTS > 1
#define MESH pw_meshes[pw_slot]
#else
#define MESH pw_meshes[0]
#endif

void main() {
    vec4 p = vec4(pw_position, 1.0);
    gl_Position = vec4(dot(MESH.clip[0], p), dot(MESH.clip[1], p), dot(MESH.clip[2], p), dot(MESH.clip[3], p));
    pw_v_view = vec3(dot(MESH.view[0], p), dot(MESH.view[1], p), dot(MESH.view[2], p));
    pw_v_world = vec3(dot(MESH.world[0], p), dot(MESH.world[1], p), dot(MESH.world[2], p));
    pw_v_normal = pw_direction(pw_normal * mat3(MESH.normal[0].xyz, MESH.normal[1].xyz, MESH.normal[2].xyz));
    pw_v_triangle = int(MESH.normal[1].w) * 65536 + int(MESH.normal[2].w) + pw_face;
#if PW_UVS
    pw_v_uv = pw_uv;
#endif
#if PW_EMISSION_TEXTURE
    pw_v_emission_uv = pw_emission_uv;
#endif
#if PW_COLORS
    pw_v_color = pw_color;
#endif
#if PW_SLOTS > 1
    pw_mesh_color = MESH.color;
    pw_mesh_emission = MESH.emission.rgb;
    pw_mesh_error = MESH.world_error.xyz;
    pw_mesh_index = int(MESH.normal[0].w);
#endif
}
