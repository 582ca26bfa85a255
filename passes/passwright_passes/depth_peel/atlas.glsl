// The atlas holds tiles of sheets one after another, each as a run of texels in one row. A key has the bits of the depths
// at which a fragment's margin begins and ends, which sort as positive floats do, and then its triangle; or it is NONE.

const int NONE = -1, TILE_BITS = 3, TILE = 1 << TILE_BITS, WIDTH_BITS = 11, MOST_SHEETS = 512;

ivec2 texel_at(int address) {
    return ivec2(address & ((1 << WIDTH_BITS) - 1), address >> WIDTH_BITS);
}

// A sample's place in its tile's run, whose bits are y2, y0 x1 x0, y1 x2. llvmpipe shades 4×2 samples at once, and so
// waits just once for all the cache lines of half a tile.
int place_in_tile(ivec2 cell) {
    return (cell.y & 4) << 3 | (cell.y & 1) << 4 | (cell.x & 3) << 2 | cell.y & 2 | (cell.x & 4) >> 2;
}

ivec2 sample_in_tile(int place) {
    return ivec2((place & 1) << 2 | place >> 2 & 3, place >> 3 & 4 | place & 2 | place >> 4 & 1);
}
