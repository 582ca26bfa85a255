// The least depth of each pixel's SCALE² samples, and of an earlier draw's.

uniform sampler2D image, earlier;

vec4 pixel(ivec2 cell) {
    float least = EARLIER == 1 ? texelFetch(earlier, cell, 0).r : 1.0;
    for (int y = 0; y < SCALE; y++)
        for (int x = 0; x < SCALE; x++) least = min(least, texelFetch(image, cell * SCALE + ivec2(x, y), 0).r);
    return vec4(least);
}
