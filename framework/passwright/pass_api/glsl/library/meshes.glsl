// The table of meshes, one row of 256 bytes each, and what passes from vertices to fragments.

struct PwMesh {
    vec4 clip[4];    // the rows of the matrix from the mesh's positions to clip space
    vec4 from_eye;   // where its origin is, along the world's axes
    vec4 world[3];   // the rows of the matrix to the world
    vec4 normal[3];  // from its normals to the world; in w: its index, and its first triangle's number in two halves
    vec4 color;
    vec4 constants;  // the first four numbers of its other values, such as its emission
    vec4 placement_error;
    vec4 ahead;      // the row to the distance along the view
    vec4 rounding;
};

layout(std140) uniform pw_table { PwMesh pw_meshes[PW_SLOTS]; };

uniform mat3 pw_view_axes;
uniform int pw_has_normals;  // in a general program, PW_NORMALS stands for it

vec3 pw_direction(vec3 v) {
    return v * inversesqrt(max(dot(v, v), 1e-37));
}

#ifdef PW_VERTEX
#define PW_VARYING out
#define PW_FLAT flat out
#elif defined(PW_SHAPE)  // the fragments of lines and points fill them in for themselves
#define PW_VARYING
#define PW_FLAT
#else
#define PW_VARYING in
#define PW_FLAT flat in
#endif

PW_VARYING vec3 pw_v_world;
PW_VARYING vec3 pw_v_view;
PW_FLAT int pw_v_triangle;
PW_FLAT vec3 pw_v_world_error;
PW_FLAT vec4 pw_v_plane;  // the triangle's, in view space: dot(xyz, point) == w
PW_FLAT vec2 pw_v_reach;  // of its coordinates along its normal, and of its last vertex from the eye
#ifdef PW_FEED_VARYINGS  // the PW_FEED_ macros are written for each batch, by backends/gl/feeds.py
PW_FEED_VARYINGS
#endif
#if PW_COLORS
PW_VARYING vec4 pw_v_color;
#endif
PW_VARYING vec3 pw_v_normal;
PW_VARYING vec3 pw_v_view_normal;  // llvmpipe would load each number of pw_view_axes again for every few fragments
PW_FLAT vec3 pw_v_flat_normal;  // for a mesh that has no normals

#ifdef PW_CARRIES_UNIFORMS  // copies of those that most fragments read; mesh_drawer.py says why
PW_FLAT vec4 pw_v_lens, pw_v_mesh_color;
PW_FLAT vec3 pw_v_depth_range;
PW_FLAT vec2 pw_v_view_reach;
#endif

// A mesh that is drawn alone has one row, which fragments read for themselves: that costs a triangle nothing.
#if PW_SLOTS > 1
PW_FLAT vec4 pw_mesh_color;
PW_FLAT vec4 pw_mesh_constants;
PW_FLAT int pw_mesh_index;
#else
#if defined(PW_CARRIES_UNIFORMS) && !defined(PW_VERTEX)
#define pw_mesh_color pw_v_mesh_color
#else
#define pw_mesh_color pw_meshes[0].color
#endif
#define pw_mesh_constants pw_meshes[0].constants
#define pw_mesh_index int(pw_meshes[0].normal[0].w)
#endif
