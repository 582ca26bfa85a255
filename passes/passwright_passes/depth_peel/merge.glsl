// Blends a pixel's fragments from all the sheets over its tile, nearest first. It discards if its turns run out.
//
// Each scan of the sheets finds the nearest fragments that are left, and blends them for as long as each is clear of
// the next. One that isn't starts a group of ties, as in cursor.glsl, and then each scan blends the group's latest.

#include "atlas.glsl"
#include "sorted_window.glsl"

const int FAR = 0x7FFFFFFF;
const uint INDEX = uint(MOST_SHEETS - 1);  // the low bits of a key in the window; above them is its front

uniform sampler2D lists;   // for each tile of the frame, where its entries start in `places`, and their count
uniform sampler2D places;  // for each sheet over a tile, which of the atlas's tiles has it
uniform sampler2D colors;
uniform isampler2D keys;
uniform int turns, limit;

layout(location = 0) out vec4 result;
layout(location = 1) out vec4 fragments;  // how many the pixel has

vec3 color = vec3(0.0);
float shows = 1.0;  // of what is behind
int layers = 0;

ivec2 texel_of(int entry) {
    int tile = int(texelFetch(places, texel_at(entry), 0).r);
    return texel_at(tile * TILE * TILE + place_in_tile(ivec2(gl_FragCoord.xy)));
}

void add_under(ivec2 texel) {
    vec4 fragment = texelFetch(colors, texel, 0);
    color += shows * fragment.rgb;
    shows *= 1.0 - fragment.a;
    layers++;
}

// 0 times a hidden NaN would be NaN.
bool wants_more() {
    return shows != 0.0 && layers < limit;
}

void main() {
    ivec2 entries = ivec2(texelFetch(lists, ivec2(gl_FragCoord.xy) >> TILE_BITS, 0).xy);
    int first = entries.x, count = min(entries.y, MOST_SHEETS);
    int start = NONE, end = NONE, last = FAR;  // as in a Cursor
    int total = 0;
    bool finished = false;
    for (int spent = count + WINDOW; spent < turns && !finished; spent += count + WINDOW + 4) {
        uint window[WINDOW];
        RESET(0) INNER(RESET) RESET(31)
        int least_back = FAR, latest = NONE;
        ivec2 tied = ivec2(0);
        total = 0;
        for (int index = 0; index < count; index++) {
            ivec2 texel = texel_of(first + index);
            ivec4 found = texelFetch(keys, texel, 0);
            total += int(found.x != NONE);
            bool left = found.x > end;
            uint key = left ? uint(found.x) << 2 & ~INDEX | uint(index) : EMPTY;
            PUSH(0) INNER(PUSH)
            window[0] = min(window[0], key);
            least_back = min(least_back, left ? found.y : FAR);
            if (!left && found.x > start && found.z < last && found.z > latest) latest = found.z, tied = texel;
        }
        int blended = 0;
        for (; blended < WINDOW - 1 && latest == NONE && window[0] != EMPTY && wants_more(); blended++) {
            ivec2 texel = texel_of(first + int(window[0] & INDEX));
            int back = texelFetch(keys, texel, 0).y;
            if (uint(back) << 2 >= (window[1] & ~INDEX)) break;
            add_under(texel);
            start = end = back;
            INNER(POP) POP(31) RESET(31)
        }
        if (latest != NONE) add_under(tied), last = latest;
        else if (blended == 0) start = end, end = least_back, last = FAR;
        finished = !wants_more() || (latest == NONE && window[0] == EMPTY);
    }
    if (!finished) discard;
    result = vec4(color, 1.0 - shows);
    fragments = vec4(total);
}
