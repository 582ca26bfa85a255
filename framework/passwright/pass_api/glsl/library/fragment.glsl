// A fragment before any surface pass. The struct comes from pass_api/fields.py.

#define pw_triangle pw_v_triangle

uniform sampler2D pw_texture;
uniform vec4 pw_color_low, pw_color_high;
uniform vec2 pw_alpha_mode;  // 1 unless the mode is "blend", and the alpha from which a fragment is then solid
uniform bool pw_lit;
uniform float pw_scale;

#ifdef PW_FEED_FIELDS  // only OpenGL makes fragments with GLSL
#ifdef PW_DRIVER_DEPTH  // passes see the usual window depth, and not the reversed one of mesh_vertex.glsl
vec4 pw_usual_frag_coord() {
    float unreversed = (1.0 - gl_FragCoord.z) * (pw_depth_range.y / (pw_depth_range.y - pw_depth_range.x));
    return vec4(gl_FragCoord.xy, pw_depth_range.z > 0.0 ? min(unreversed, 1.0) : gl_FragCoord.z, gl_FragCoord.w);
}
#define gl_FragCoord pw_usual_frag_coord()
#endif
PW_FEED_UNIFORMS
uniform float pw_handedness;  // -1 on a flipped mesh

vec3 pw_unit_normal() {
    return PW_NORMALS == 1 ? pw_direction(pw_v_normal) : pw_v_flat_normal;
}

vec4 pw_tangent_frame(vec4 tangent) {
    vec3 normal = pw_unit_normal();
    vec3 across = pw_direction(tangent.xyz - normal * dot(normal, tangent.xyz));
    return vec4(across, tangent.w < 0.0 ? -pw_handedness : pw_handedness);
}

// Textures and derivatives are all taken here: after a discard, their results are undefined.
Fragment pw_fragment() {
    Fragment f;
    f.color = pw_mesh_color;
    PW_FEED_FIELDS
#if PW_COLORS
    f.color *= clamp(pw_v_color, pw_color_low, pw_color_high);  // drivers extrapolate across slivers
#endif
#if PW_TEXTURE
    vec4 texel = texture(pw_texture, f.uv);
    f.color *= vec4(texel.rgb * (texel.a > 0.0 ? 1.0 / texel.a : 0.0), texel.a);
#endif
    f.color.a = pw_alpha_mode.x > 0.0 ? step(pw_alpha_mode.y, f.color.a) : f.color.a;
    f.world = pw_v_world;
#ifdef PW_SHAPE
    f.world_error = pw_v_world_error;
#else
    // Each attribute is interpolated by its own plane equation, whose rounding grows across the target.
    // On a face seen edge-on, the steepest slope spoils the others too.
    float slope = length(fwidth(f.world));
    // Beside the face's horizon that has no bound, and on it it is NaN, whose bits are above any number's.
    float steepest = pw_depth_range.z > 0.0 ? 32.0 * length(pw_v_view) : 3e38;  // as at 1/32 pixel from there
    slope = uintBitsToFloat(min(floatBitsToUint(slope), floatBitsToUint(steepest)));
    f.world_error = pw_v_world_error + slope * (max(pw_size.x, pw_size.y) * pw_scale * exp2(-21.0));
#endif
    f.view = pw_v_view;
    f.normal = pw_unit_normal();
#ifdef PW_SHAPE
    f.view_normal = pw_view_axes * f.normal;
    f.face_normal = f.normal;
#else
    f.view_normal = PW_NORMALS == 1 ? pw_direction(pw_v_view_normal) : pw_v_plane.xyz;
    f.face_normal = pw_v_plane.xyz * pw_view_axes;
#endif
    f.front = float(gl_FrontFacing) > 0.5;  // softpipe's own true fails int() and ==
    f.pixel = gl_FragCoord.xy / pw_scale;
    f.cell = ivec2(gl_FragCoord.xy);
    f.depth = gl_FragCoord.z;
    f.mesh = pw_mesh_index;
    f.lit = pw_lit;
    return f;
}
#endif
