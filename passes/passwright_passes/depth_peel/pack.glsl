// Copies some tiles of what sheet.glsl drew, for the front or the back faces, into rows of the atlas.

#include "atlas.glsl"
#include "finite.glsl"

uniform sampler2D tiles, colors, depths, triangles;
uniform int first_row, serial;

layout(location = 0) out vec4 color;
layout(location = 1) out ivec4 key;

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy);
    ivec2 corner = ivec2(texelFetch(tiles, ivec2(texel.x >> 2 * TILE_BITS, texel.y - first_row), 0).xy);
    ivec2 cell = min(corner + sample_in_tile(texel.x), textureSize(colors, 0) - 1);
    vec2 triangle = texelFetch(triangles, cell, 0).xy;
    vec3 others = texelFetch(depths, cell, 0).xyz;
    color = from_finite(vec4(texelFetch(colors, cell, 0).rgb, others.z));
    bool drawn = number_from_float(triangle.y) == serial;
    key = drawn ? ivec4(floatBitsToInt(abs(others.xy)), number_from_float(triangle.x), 0) : ivec4(NONE);
}
