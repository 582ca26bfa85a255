// What the shaders of lines and points share. They have no vertex attributes, and read tables of float bits instead.

uniform isampler2D pw_vertices;  // PW_STRIDE texels for each point or end of a segment, the first being its position
uniform isampler2D pw_segments;  // three texels for each segment, from project_segments.glsl
uniform mat4 pw_to_samples;      // from a position to x·w and y·w in samples, its distance along the view, and w
uniform float pw_radius;         // in samples
uniform int pw_shape;            // in a general program, PW_SHAPE stands for it

ivec4 pw_texel(isampler2D table, int index) {
    return texelFetch(table, ivec2(index % PW_TABLE_WIDTH, index / PW_TABLE_WIDTH), 0);
}

vec4 pw_vertex(int row, int column) {
    return intBitsToFloat(pw_texel(pw_vertices, row * PW_STRIDE + column));
}

vec4 pw_projected(int row) {
    return pw_to_samples * vec4(pw_vertex(row, 0).xyz, 1.0);
}
