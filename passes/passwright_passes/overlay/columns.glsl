// The picture with its columns in their places in the frame, and its rows as they were.
#include "placing.glsl"

vec4 pixel(ivec2 cell) {
    return seen_along(0, image, cell);
}
