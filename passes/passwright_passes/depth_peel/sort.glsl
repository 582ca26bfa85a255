// Sorts a list of any length, nearest first, by merging runs of 1, 2, 4... nodes in place. Returns its new head.

bool before(Link a, Link b) {
    return a.depth < b.depth || (a.depth == b.depth && a.triangle > b.triangle);
}

uint sorted(uint head) {
    bool done = head == 0u;
    for (uint run = 1u; !done; run *= 2u) {
        uint left = head, tail = 0u, merges = 0u;
        while (left != 0u) {
            uint right = left, on_left = 0u, on_right = run;
            for (; on_left < run && right != 0u; on_left++) right = links[right].next;
            Link a = links[left], b = links[right];
            while (on_left > 0u || (on_right > 0u && right != 0u)) {
                bool from_left = on_right == 0u || right == 0u || (on_left > 0u && before(a, b));
                uint taken = from_left ? left : right;
                if (from_left) {
                    left = a.next;
                    on_left--;
                    if (on_left > 0u) a = links[left];
                } else {
                    right = b.next;
                    on_right--;
                    b = links[right];
                }
                if (tail == 0u) head = taken;
                else links[tail].next = taken;
                tail = taken;
            }
            left = right;
            merges++;
        }
        links[tail].next = 0u;
        done = merges == 1u && left == 0u;
    }
    if (!done) unfinished = 1u;
    return head;
}
