// The depth by which fragments are ordered. It is linear, and comes from the triangle's own plane: interpolated
// depth moves with the snapped vertices, so that two triangles in one plane would cross each other at random.

uniform vec4 pw_lens;   // where the camera's axis meets the target, in samples, and a sample's size in view space
uniform vec2 pw_reach;  // nothing in view is farther from the eye than x + y * its linear depth
uniform sampler2D pw_occluders;
uniform int pw_has_occluders;  // in a general program, PW_OCCLUDERS stands for it

float pw_linear_depth;  // 0 at the near plane and 1 at the far one
float pw_depth_margin;  // two fragments whose margins meet are tied, and the later lies on top

#ifndef PW_SHAPE  // lines and points have their own, in stroke_fragment.glsl
void pw_find_depth() {
#ifdef PW_CARRIES_UNIFORMS
    vec4 pw_lens = pw_v_lens;
    vec3 pw_depth_range = pw_v_depth_range;
    vec2 pw_reach = pw_v_view_reach;
#endif
    float near = pw_depth_range.x, span = pw_depth_range.y - near;
    bool perspective = pw_depth_range.z > 0.0;
    float across = dot(pw_v_plane.xy, (gl_FragCoord.xy - pw_lens.xy) * pw_lens.zw);
    float facing = (perspective ? across : 0.0) - pw_v_plane.z;
    float ahead = (pw_v_plane.w - (perspective ? 0.0 : across)) / facing - near;

    // Edge-on, a sample that snapping let in can meet the plane far outside the triangle. Interpolation then holds.
    float interpolated = max(-pw_v_view.z - near, 0.0);
    float reach = pw_reach.x + pw_reach.y / span * interpolated;
    bool trusted = abs(ahead - interpolated) <= PW_WIDEST_MARGIN * (reach + pw_v_reach.y);
    pw_linear_depth = abs(clamp((trusted ? ahead : interpolated) / span, 0.0, 1.0));  // never -0, so its bits sort
    float seen = pw_reach.x + pw_reach.y * pw_linear_depth;
    float widest = PW_WIDEST_MARGIN * seen + PW_WIDEST_REACH * pw_v_reach.x;
    pw_depth_margin = (trusted ? min(PW_THICKNESS * (seen + pw_v_reach.x) / abs(facing), widest) : widest) / span;
}
#endif

// Whether the frame's depth buffer hides this fragment. It holds the least depth plus margin of all that wrote to it.
bool pw_occluded() {
#if PW_FETCHES_DEPTH
    return pw_linear_depth - pw_depth_margin > gl_LastFragDepthARM;
#else
    return PW_OCCLUDERS == 1
        && pw_linear_depth - pw_depth_margin > texelFetch(pw_occluders, ivec2(gl_FragCoord.xy), 0).r;
#endif
}
