// A depth buffer as a surface that strokes may lie on. Its slope along each axis is the gentler of the two sides'.

uniform sampler2D image;
uniform int first_row;  // of the image, where the target holds only a band of it

float distance_at(ivec2 cell) {
    return pw_depth_range.x + texelFetch(image, cell, 0).r * (pw_depth_range.y - pw_depth_range.x);
}

float slope(ivec2 cell, ivec2 way) {
    float here = distance_at(cell), least = PW_NOWHERE;
    for (int side = -1; side <= 1; side += 2) {
        ivec2 beside = cell + side * way;
        if (beside != clamp(beside, ivec2(0), textureSize(image, 0) - 1)) continue;
        float there = distance_at(beside);
        least = min(least, abs(there - here) * (pw_depth_range.z > 0.0 ? here / there : 1.0));
    }
    return least < PW_NOWHERE ? least : 0.0;
}

vec4 pixel(ivec2 cell) {
    cell.y = min(cell.y + first_row, textureSize(image, 0).y - 1);
    if (texelFetch(image, cell, 0).r >= 1.0) return vec4(PW_NOWHERE);
    return vec4(distance_at(cell), slope(cell, ivec2(1, 0)), slope(cell, ivec2(0, 1)), 0.0);
}
