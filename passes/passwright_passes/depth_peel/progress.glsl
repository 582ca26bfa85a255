// For each tile, the least linear depth that peeling has reached in a pixel that has more to show; or else 2.

#include "cursor.glsl"

uniform sampler2D front;
uniform int tile;
uniform float opaque;  // the alpha from which a pixel is finished

vec4 pixel(ivec2 cell) {
    ivec2 first = cell * tile, end = min(first + tile, textureSize(cursors, 0));
    int least = floatBitsToInt(2.0);
    for (int y = first.y; y < end.y; y++)
        for (int x = first.x; x < end.x; x++)
            if (!(texelFetch(front, ivec2(x, y), 0).a >= opaque)) least = min(least, cursor_at(ivec2(x, y)).start);
    return vec4(intBitsToFloat(max(least, 0)));
}
