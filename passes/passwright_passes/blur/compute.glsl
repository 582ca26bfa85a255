// A work group makes SIDE outputs on each of SIDE lines. Where the inputs under them fit in SPAN, it reads each
// of them once into shared memory.
#include "taps.glsl"

layout(local_size_x = SIDE, local_size_y = SIDE) in;
layout(rgba32f) uniform writeonly image2D result;

const int SPAN = 48;
shared vec4 tile[SIDE][SPAN + 1];  // the spare column keeps the lines in different banks

vec4 shared_sum(int place, int line) {
    ivec2 local = ivec2(gl_LocalInvocationID.xy).ALONG;
    int lowest = (ivec2(gl_WorkGroupID.xy).ALONG).x * SIDE;
    int start = first_position(lowest, table_at(lowest, 0));
    for (int offset = local.x; offset < SIDE + 4 * shape.w; offset += SIDE) {
        tile[local.y][offset] = input_at(repeated(start + offset), line);
    }
    memoryBarrierShared();
    barrier();

    vec4 weights = table_at(place, 0);
    int at = first_position(place, weights) - start;
    at += at < 0 ? border.x : 0;
    vec4 total = weights.y * tile[local.y][at] + weights.z * tile[local.y][at + 1] + weights.w * tile[local.y][at + 2];
    for (int texel = 1; texel < shape.w; texel++) {
        weights = table_at(place, texel);
        for (int tap = 0; tap < 4; tap++) {
            total += weights[tap] * tile[local.y][at + 4 * texel + tap - 1];
        }
    }
    return total;
}

void main() {
    // Invocations past the picture still help to fill the tile, and must reach its barrier.
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), last = imageSize(result) - 1;
    ivec2 at = min(pixel, last).ALONG;
    // Unless the stage reduces or strides, each output starts at most one input after the one before it.
    bool fits = shape.y == 1 && last.ALONG.x + 1 >= shape.x && shape.x >= SPAN && SIDE + 4 * shape.w <= SPAN;
    vec4 total;
    if (fits) total = shared_sum(at.x, at.y);
    else total = weighted_sum(at.x, at.y);
    if (all(lessThanEqual(pixel, last))) imageStore(result, pixel, total);
}
