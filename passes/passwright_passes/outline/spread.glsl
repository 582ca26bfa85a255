float spread_sigma() {
    return 0.35 + 0.25 * width;
}

float bell(float x) {
    return exp(-0.5 * x * x / (spread_sigma() * spread_sigma()));
}

// Each mark as a bell of height 1 along one direction.
float spread(sampler2D marks, ivec2 pixel, ivec2 direction) {
    ivec2 last = textureSize(marks, 0) - 1;
    float sum = texelFetch(marks, pixel, 0).r;
    for (int k = 1; k <= int(width) + 1; k++) {
        float before = texelFetch(marks, max(pixel - k * direction, 0), 0).r;
        sum += bell(float(k)) * (before + texelFetch(marks, min(pixel + k * direction, last), 0).r);
    }
    return sum;
}
