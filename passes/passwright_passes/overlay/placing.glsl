// Where the picture `image` lands. Pixels count from the bottom left.

ivec2 placed_size() {
    ivec2 texels = textureSize(image, 0), frame = ivec2(pw_size);
    if (fit == fit_none) return texels;
    if (fit == fit_stretch) return frame;
    bool frame_is_wider = frame.x * texels.y > frame.y * texels.x;
    bool by_width = fit == fit_width || (fit == fit_cover && frame_is_wider) || (fit == fit_contain && !frame_is_wider);
    ivec2 scale = by_width ? ivec2(frame.x, texels.x) : ivec2(frame.y, texels.y);
    return max((texels * scale.x + scale.y / 2) / scale.y, 1);
}

// The bottom left corner, with the whole part of the offset.
ivec2 placed_corner(ivec2 size) {
    ivec2 spare = ivec2(pw_size) - size;
    ivec2 corner = (spare + ivec2(0, 1)) >> 1;  // an odd spare pixel goes to the right, or below
    if (anchor == anchor_left || anchor == anchor_top_left || anchor == anchor_bottom_left) corner.x = 0;
    if (anchor == anchor_right || anchor == anchor_top_right || anchor == anchor_bottom_right) corner.x = spare.x;
    if (anchor == anchor_bottom || anchor == anchor_bottom_left || anchor == anchor_bottom_right) corner.y = 0;
    if (anchor == anchor_top || anchor == anchor_top_left || anchor == anchor_top_right) corner.y = spare.y;
    return corner + ivec2(floor(offset));
}

// What `pixel` sees of `picture` along one axis. Along the other, pixels and texels are the same.
vec4 seen_along(int axis, sampler2D picture, ivec2 pixel) {
    ivec2 size = placed_size();
    int texels = textureSize(picture, 0)[axis], pixels = size[axis];
    int along = pixel[axis] - placed_corner(size)[axis];
    float shift = offset[axis] - floor(offset[axis]);
    if (along < 0 || along > pixels) return vec4(0.0);
    float covered = along == 0 ? 1.0 - shift : along == pixels ? shift : 1.0;

    // Measure from a nearby texel, since float32 is too coarse to measure from the start of a large picture.
    // The products may wrap, but their difference is small, and so exact.
    float ratio = float(texels) / float(pixels);
    int nearby = int(float(along) * ratio);
    int remainder = int(uint(along) * uint(texels) - uint(nearby) * uint(pixels));
    float centre = float(remainder) / float(pixels) + (0.5 - shift) * ratio;
    float from = centre - 0.5 * max(ratio, 1.0), to = centre + 0.5 * max(ratio, 1.0);

    vec4 sum = vec4(0.0);
    float total = 0.0;
    for (int k = int(floor(from)); float(k) < to; k++) {
        int texel = clamp(nearby + k, 0, texels - 1);
        float overlap = min(float(k + 1), to) - max(float(k), from);
        sum += overlap * texelFetch(picture, axis == 0 ? ivec2(texel, pixel.y) : ivec2(pixel.x, texel), 0);
        total += overlap;
    }
    return sum / total * covered;
}
