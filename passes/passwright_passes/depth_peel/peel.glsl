// Finds the latest triangle left in each pixel's group, or else the leader of the next group.

#include "cursor.glsl"

layout(location = 0) out vec4 color;
layout(location = 1) out ivec4 key;  // the triangle, whether it is in the group, its depth, and its margin's end

void apply(Fragment f) {
    Cursor at = cursor_at(f.cell);
    int front = floatBitsToInt(abs(max(pw_linear_depth - pw_depth_margin, 0.0)));
    float back = min(pw_linear_depth + pw_depth_margin, 1.0);
    bool tied = front <= at.end;
    if (tied && (front <= at.start || pw_triangle >= at.last || pw_triangle == at.held)) discard;
    if (pw_occluded()) discard;
    gl_FragDepth = tied ? 0.0 : back;  // at equal depth, the test lets the later triangle through
    color = vec4(f.color.rgb * f.color.a, f.color.a);
    key = ivec4(pw_triangle, tied, floatBitsToInt(pw_linear_depth), floatBitsToInt(back));
}
