// For each tile, the least depth that peeling has reached in a pixel that may have more to show; or else 2.

uniform usampler2D keys;
uniform sampler2D front;
uniform int tile;
uniform float opaque;  // the alpha from which a pixel is finished

vec4 pixel(ivec2 cell) {
    ivec2 first = cell * tile, end = min(first + tile, textureSize(keys, 0));
    uint least = floatBitsToUint(2.0);
    for (int y = first.y; y < end.y; y++)
        for (int x = first.x; x < end.x; x++)
            if (!(texelFetch(front, ivec2(x, y), 0).a >= opaque)) least = min(least, texelFetch(keys, ivec2(x, y), 0).x);
    return vec4(uintBitsToFloat(least));
}
