#if PW_RETURNS
out vec4 pw_result;
#endif

void main() {
    Fragment f = pw_fragment();
    PW_SURFACES
#if PW_MAY_VANISH  // a discard, even one that never runs, costs the early depth write
    if (!(f.color.a > 0.0)) discard;
#endif
    f.color.a = min(f.color.a, 1.0);
    f.depth = gl_FragCoord.z;
    f.cell = ivec2(gl_FragCoord.xy);
#if PW_RETURNS
    pw_result = apply(f);
#else
    apply(f);
#endif
}
