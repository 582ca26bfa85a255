// Blends each pixel's list over the frame, the fast way: it streams through a sorted window of keys, whose nearest is
// blended whenever it is full. A key is a depth above the slot that holds its node, so min and max alone keep the
// window sorted, in registers. That is exact if the keys leave with rising depths: for any short list with no ties,
// and for long ones that are roughly in order. The other pixels are left to repair.glsl.

#include "nodes.glsl"
#include "blend.glsl"

const uint EMPTY = 0xFFFFFFFFu;
const int WINDOW = 32;

// Written out, since compilers leave a loop of this length rolled up, and the window would then be in memory.
#define FIVE(STEP, i) STEP(i) STEP(i + 1) STEP(i + 2) STEP(i + 3) STEP(i + 4)
#define INNER(STEP) FIVE(STEP, 1) FIVE(STEP, 6) FIVE(STEP, 11) FIVE(STEP, 16) FIVE(STEP, 21) FIVE(STEP, 26)
#define RESET(i) window[i] = EMPTY;
#define PUSH(i) window[31 - (i)] = min(window[31 - (i)], max(window[30 - (i)], key));
#define POP(i) window[(i) - 1] = window[i];
#define POP_AND_PUSH(i) window[i] = min(window[(i) + 1], max(window[i], key));

vec4 pixel(ivec2 cell) {
    uint node = overflowed == 0u ? imageLoad(heads, cell).r : 0u;
    uint window[WINDOW], nodes[WINDOW];
    RESET(0) INNER(RESET) RESET(31)
    for (uint slot = 0u; slot < uint(WINDOW) && node != 0u; slot++) {
        uint key = links[node].depth << 8 | slot;
        nodes[slot] = node;
        node = links[node].next;
        PUSH(0) INNER(PUSH)
        window[0] = min(window[0], key);
    }
    Front front = Front(vec4(0.0), 0);
    int last = -1;
    while (node != 0u && int(window[0] >> 8) > last) {
        uint slot = window[0] & 31u, key = links[node].depth << 8 | slot;
        last = int(window[0] >> 8);
        add_under(front, nodes[slot]);
        nodes[slot] = node;
        node = links[node].next;
        window[0] = min(window[1], key);
        INNER(POP_AND_PUSH)
        window[31] = max(window[31], key);
    }
    while (window[0] != EMPTY && int(window[0] >> 8) > last) {
        last = int(window[0] >> 8);
        add_under(front, nodes[window[0] & 31u]);
        INNER(POP) POP(31) RESET(31)
    }
    if (window[0] != EMPTY || node != 0u) cells[atomicAdd(unsorted, 1u)] = uint(cell.y << 16 | cell.x);
    return finished(front, cell);
}
