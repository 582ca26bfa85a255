// Sorting a list in place, nearest first. Only a compute shader may: a fragment shader also runs for helper pixels,
// which read lists that others are changing, and whose own stores do nothing.

uint after(uint node) {
    return node_in(links[node].y);
}

// At most LONGEST + 1.
uint length_of(uint node) {
    uint count = 0u;
    for (; count <= LONGEST && node != 0u; count++) node = after(node);
    return count;
}

bool before(uint a, uint b) {
    return links[a].x < links[b].x || (links[a].x == links[b].x && details[a].x > details[b].x);
}

// Merges runs of 1, 2, 4... nodes, and returns the new head. Every loop is counted, not ended by a link.
uint sorted(uint head, uint count) {
    for (uint run = 1u; run < count; run *= 2u) {
        uint left = head, tail = 0u;
        for (uint done = 0u; done < count; done += 2u * run) {
            uint on_left = min(run, count - done), on_right = min(run, count - done - on_left), right = left;
            for (uint turn = 0u; turn < on_left; turn++) right = after(right);
            for (uint turns = on_left + on_right; turns > 0u; turns--) {
                bool from_left = on_right == 0u || (on_left > 0u && before(left, right));
                uint taken = from_left ? left : right, next = after(taken);
                if (from_left) left = next, on_left--;
                else right = next, on_right--;
                if (tail == 0u) head = taken;
                else links[tail].y = taken;
                tail = taken;
            }
            left = right;
        }
        links[tail].y = 0u;
    }
    return head;
}

// In a sorted list, the node whose margin ends first ties with all whose margins have begun by then, and so on with
// the rest. Each is given that node's depth, in place of its margin's front. Returns whether any were tied.
bool merge_ties(uint node, uint count) {
    bool tied = false;
    for (uint left = count; left > 0u;) {
        uint first = node, members = 0u;
        float back = 4.0, depth = 0.0;
        for (; members < left; members++, node = after(node)) {
            float front = uintBitsToFloat(links[node].x), own = intBitsToFloat(details[node].y);
            if (members > 0u && front > back) break;
            if (own + (own - front) < back) back = own + (own - front), depth = own;
        }
        for (uint turn = 0u; turn < members; turn++, first = after(first)) links[first].x = floatBitsToUint(depth);
        tied = tied || members > 1u;
        left -= max(members, 1u);
    }
    return tied;
}
