// Sorts a list of any length, nearest first, by merging runs of 1, 2, 4... nodes in place. Returns its new head.

bool before(uint a, uint b) {
    return links[a].x < links[b].x || (links[a].x == links[b].x && triangles[a] > triangles[b]);
}

uint sorted(uint head) {
    bool done = head == 0u;
    for (uint run = 1u; !done; run *= 2u) {
        uint left = head, tail = 0u, merges = 0u;
        while (left != 0u) {
            uint right = left, on_left = 0u, on_right = run;
            for (; on_left < run && right != 0u; on_left++) right = links[right].y;
            while (on_left > 0u || (on_right > 0u && right != 0u)) {
                bool from_left = on_right == 0u || right == 0u || (on_left > 0u && before(left, right));
                uint taken = from_left ? left : right;
                uint next = links[taken].y;
                if (from_left) left = next, on_left--;
                else right = next, on_right--;
                if (tail == 0u) head = taken;
                else links[tail].y = taken;
                tail = taken;
            }
            left = right;
            merges++;
        }
        links[tail].y = 0u;
        done = merges == 1u && left == 0u;
    }
    if (!done) unfinished = 1u;
    return head;
}
