#version 430
// Each pixel's fragments as a linked list. Node 0 stands for the end.

layout(r32ui) uniform uimage2D heads;
layout(std430) restrict buffer Colors { vec4 colors[]; };  // premultiplied
layout(std430) restrict buffer Links { uvec2 links[]; };  // the depth in 24 bits, and the next node
layout(std430) restrict buffer Triangles { int triangles[]; };
layout(std430) restrict buffer Status {
    uint overflowed;
    uint unfinished;  // llvmpipe ends a shader's loops, silently, after 65,535 turns in all
    uint unsorted;    // how many pixels are in `cells`
    uint used[];      // nodes asked for by each stripe, SPACING apart; after an overflow, more than there are
};
layout(std430) restrict buffer Cells { uint cells[]; };

const float DEPTH_STEPS = 16777214.0;  // so that no key is all ones
