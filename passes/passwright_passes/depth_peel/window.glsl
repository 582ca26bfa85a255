// The fast way to order a list: its keys pass through a sorted window, and the nearest is blended. A key is a depth
// above the slot that holds its node, so min and max alone keep the window sorted, in registers. The result is exact
// if the keys leave with rising depths: so for any short list with no ties, and a long one that is roughly in order.

const uint EMPTY = 0xFFFFFFFFu;
const int WINDOW = 32;

// Written out, since compilers leave a loop of this length rolled up, and the window would then be in memory.
#define FIVE(STEP, i) STEP(i) STEP(i + 1) STEP(i + 2) STEP(i + 3) STEP(i + 4)
#define INNER(STEP) FIVE(STEP, 1) FIVE(STEP, 6) FIVE(STEP, 11) FIVE(STEP, 16) FIVE(STEP, 21) FIVE(STEP, 26)
#define RESET(i) window[i] = EMPTY;
#define PUSH(i) window[31 - (i)] = min(window[31 - (i)], max(window[30 - (i)], key));
#define POP(i) window[(i) - 1] = window[i];
#define POP_AND_PUSH(i) window[i] = min(window[(i) + 1], max(window[i], key));

// Returns whether `front` is exact. Unless `any_length` is set, it gives up on a list longer than the window.
bool blend_through_window(uint node, const bool any_length, out Front front) {
    uint window[WINDOW], nodes[WINDOW];
    RESET(0) INNER(RESET) RESET(31)
    for (uint slot = 0u; slot < uint(WINDOW) && node != 0u; slot++) {
        uvec2 link = links[node];
        uint key = link.x << 8 | slot;
        nodes[slot] = node;
        node = link.y;
        PUSH(0) INNER(PUSH)
        window[0] = min(window[0], key);
    }
    front = Front(vec4(0.0), 0);
    int last = -1;
    while (any_length && node != 0u && int(window[0] >> 8) > last) {
        uvec2 link = links[node];
        uint slot = window[0] & 31u, key = link.x << 8 | slot;
        last = int(window[0] >> 8);
        add_under(front, nodes[slot]);
        nodes[slot] = node;
        node = link.y;
        window[0] = min(window[1], key);
        INNER(POP_AND_PUSH)
        window[31] = max(window[31], key);
    }
    while (node == 0u && window[0] != EMPTY && int(window[0] >> 8) > last) {
        last = int(window[0] >> 8);
        add_under(front, nodes[window[0] & 31u]);
        INNER(POP) POP(31) RESET(31)
    }
    return window[0] == EMPTY;
}
