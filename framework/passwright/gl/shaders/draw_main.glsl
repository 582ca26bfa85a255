#if PW_RETURNS && !PW_DEPTH_ONLY
out vec4 pw_result;
#endif

void main() {
    pw_find_depth();
#if PW_TESTS_DEPTH && PW_SOFTWARE  // where a discard doesn't spoil its neighbours' derivatives
    if (pw_occluded()) discard;
#endif
    Fragment f = pw_fragment();
#if PW_TESTS_DEPTH && !PW_SOFTWARE
    if (pw_occluded()) discard;
#endif
#ifdef PW_FRAG_DEPTH
    gl_FragDepth = PW_FRAG_DEPTH;
#endif
    PW_SURFACES
#if PW_MAY_VANISH  // a discard, even one that never runs, costs the early depth write
    if (!(f.color.a > 0.0)) discard;
#endif
    f.color.a = min(f.color.a, 1.0);
    f.depth = gl_FragCoord.z;
    f.cell = ivec2(gl_FragCoord.xy);
#if PW_RETURNS && !PW_DEPTH_ONLY
    pw_result = apply(f);
#else
    apply(f);
#endif
}
