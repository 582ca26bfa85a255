// The fast way to order a list: its keys pass through a sorted window, and the nearest is blended. A key is the front
// of a node's margin above the slot that holds the node, so min and max alone keep the window sorted, in registers.
// The result is exact if each margin begins behind the end of the last: so for any short list with no ties, and a
// long one that is roughly in order.

#include "sorted_window.glsl"

bool spoilt = false;  // no fragment's alpha is negative

// Puts `node` in a slot, moves on to the next, and returns its key.
uint admit(inout uint node, uint slot, out uint held) {
#if PAIRED
    spoilt = colors[node].a < 0.0 || spoilt;  // a prefetch: a CPU then waits for the colour and the link at once
#endif
    uvec2 link = links[node];
    held = link.y >> NODE_BITS << NODE_BITS | node;
    node = node_in(link.y);
    return (link.x << 1 & ~31u) | slot;
}

// Blends the node of a key, and returns the least key that is clear of its margin.
uint release(inout Front front, uint key, uint held) {
    add_under(front, node_in(held));
    return (key | 31u) + (2u << (held >> NODE_BITS & 31u)) + 31u;
}

// Returns whether `front` is exact. It gives up on a list that is longer than the window by more than `extra`.
bool blend_through_window(uint node, const uint extra, out Front front) {
    uint window[WINDOW], held[WINDOW];
    RESET(0) INNER(RESET) RESET(31)
    // With a constant bound, llvmpipe unrolls this, and takes a dozen steps for a list of one.
    for (uint slot = 0u; slot < min(uint(WINDOW), capacity) && node != 0u; slot++) {
        uint key = admit(node, slot, held[slot]);
        PUSH(0) INNER(PUSH)
        window[0] = min(window[0], key);
    }
    front = Front(vec4(0.0), 0);
    uint clear = 0u;
    for (uint turn = 0u; turn < extra && node != 0u && window[0] >= clear; turn++) {
        uint slot = window[0] & 31u;
        clear = release(front, window[0], held[slot]);
        uint key = admit(node, slot, held[slot]);
        window[0] = min(window[1], key);
        INNER(POP_AND_PUSH)
        window[31] = max(window[31], key);
    }
    for (int turn = 0; turn < WINDOW && node == 0u && window[0] != EMPTY && window[0] >= clear; turn++) {
        clear = release(front, window[0], held[window[0] & 31u]);
        INNER(POP) POP(31) RESET(31)
    }
    return window[0] == EMPTY && !spoilt;
}
