// For a draw into a target that holds only a band of the frame's rows. Passes still see the frame's own coordinates.

uniform int pw_first_row;

vec4 pw_in_frame() {
    return gl_FragCoord + vec4(0.0, pw_first_row, 0.0, 0.0);
}

#define gl_FragCoord pw_in_frame()
