#version 430
// Each pixel's fragments as a linked list. Node 0 stands for the end.
//
// A GPU never leaves an endless loop, and the whole machine stops with it. So whatever these buffers hold, every
// index into them passes through node_in(), and every loop over them has a count that is at most LONGEST.

layout(r32ui) coherent uniform uimage2D heads;
layout(std430) restrict buffer Colors { vec4 colors[]; };  // premultiplied
// The bits of the depth at which its margin begins; and the next node, below the log2 of the floats in that margin.
layout(std430) restrict LINKS buffer Links { uvec2 links[]; };
layout(std430) restrict buffer Details { ivec2 details[]; };  // its triangle, and the bits of its depth
layout(std430) restrict coherent buffer Status {
    uint overflowed;
    uint unfinished;  // a list was longer than LONGEST, or llvmpipe ended the loops, as it does after 65,535 turns
    uint unsorted;    // how many pixels are in `cells`
    uint deepest;     // the longest list that was sorted
    uint used[];      // nodes asked for by each stripe, SPACING apart; after an overflow, more than there are
};
layout(std430) restrict buffer Cells { uint cells[]; };

uniform uint capacity;  // of each buffer

const uint LONGEST = 4096u, NODE_BITS = 25u;

uint node_in(uint word) {
    uint node = word & ((1u << NODE_BITS) - 1u);
    return node < capacity ? node : 0u;
}
