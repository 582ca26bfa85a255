// One stage of the blur along one axis: see Stage in stages.py.
// ALONG is the swizzle that turns a pixel into (place on the axis, line), and back.

uniform sampler2D source;
uniform sampler2D table;  // a row for each output, or one for all: its first position, then 7 or more weights
uniform ivec4 shape;      // inputs, stride, last row of the table, texels in a row of it
uniform ivec3 border;     // the period; the position that mirrors to 0; 1 where the outside is clear

// Software drivers divide slowly, so a position is kept within one period as it moves.
int repeated(int position) {
    return position >= border.x ? position - border.x : position;
}

vec4 input_at(int position, int line) {
    int inside = clamp(min(position, border.y - position), 0, shape.x - 1);
    vec4 color = texelFetch(source, ivec2(inside, line).ALONG, 0);
    return border.z == 1 && inside != position ? vec4(0.0) : color;
}

vec4 table_at(int place, int texel) {
    return texelFetch(table, ivec2(texel, min(place, shape.z)), 0);
}

// Outputs past the last row of the table share its weights, and start that much further on.
int first_position(int place, vec4 head) {
    return repeated(int(head.x) + max(place - shape.z, 0));
}

vec4 next_input(inout int position, int line) {
    vec4 color = input_at(position, line);
    position = repeated(position + shape.y);
    return color;
}

vec4 next_four(inout int position, int line, vec4 weights) {
    vec4 total = weights.x * next_input(position, line);
    total += weights.y * next_input(position, line);
    total += weights.z * next_input(position, line);
    return total + weights.w * next_input(position, line);
}

vec4 weighted_sum(int place, int line) {
    vec4 head = table_at(place, 0);
    int position = first_position(place, head);
    vec4 total = head.y * next_input(position, line);
    total += head.z * next_input(position, line);
    total += head.w * next_input(position, line);
    // Enlarging needs only these two texels, and is a third faster on llvmpipe for not entering the loop.
    total += next_four(position, line, table_at(place, 1));
    for (int texel = 2; texel < shape.w; texel++) total += next_four(position, line, table_at(place, texel));
    return total;
}
