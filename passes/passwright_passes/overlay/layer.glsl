#include "placing.glsl"

uniform bool resampled;
uniform sampler2D columns;  // what columns.glsl made, if the picture is resampled

// The placed and tinted picture at a pixel of the frame.
vec4 layer_at(ivec2 pixel) {
    vec4 seen = vec4(0.0);
    if (resampled) {
        seen = seen_along(1, columns, pixel);
    } else {
        ivec2 size = textureSize(image, 0);
        ivec2 texel = pixel - placed_corner(size);
        if (texel == clamp(texel, ivec2(0), size - 1)) seen = texelFetch(image, texel, 0);
    }
    return seen * (vec4(tint.rgb, 1.0) * (tint.a * opacity));
}
