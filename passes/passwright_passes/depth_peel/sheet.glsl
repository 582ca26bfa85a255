// Leaves in each sample the latest front face, and the latest back face, that come before those of the draw before.
//
// It is blended "over": an alpha of 1 replaces what a target holds, and 0 keeps it, or adds to it. Only `count` is
// cleared between draws. What the others hold is a draw's own if it has that draw's serial number.

#include "finite.glsl"

uniform bool first;  // of its group's draws
uniform int serial;
uniform sampler2D earlier_fronts, earlier_backs;
#if HIDES
uniform sampler2D opaque_backs;  // the least depth at which an opaque fragment's margin ends
#endif

layout(location = 0) out vec4 front_color;
layout(location = 1) out vec4 front_depths;  // where its margin begins and ends, and its alpha
layout(location = 2) out vec4 back_color;
layout(location = 3) out vec4 back_depths;
layout(location = 4) out vec4 front_triangle;  // and the serial number
layout(location = 5) out vec4 back_triangle;
layout(location = 6) out vec4 count;

void apply(Fragment f) {
    bool faces = float(gl_FrontFacing) > 0.5;
    float front = abs(max(pw_linear_depth - pw_depth_margin, 0.0)), back = min(pw_linear_depth + pw_depth_margin, 1.0);
#if !ONLY_FIRST
    vec2 taken = faces ? texelFetch(earlier_fronts, f.cell, 0).xy : texelFetch(earlier_backs, f.cell, 0).xy;
    if (!first && (number_from_float(taken.y) != serial - 1 || pw_triangle >= number_from_float(taken.x))) discard;
#endif
#if HIDES
    if (front > texelFetch(opaque_backs, f.cell, 0).r) discard;
#endif
    vec4 own = to_finite(vec4(f.color.rgb * f.color.a, f.color.a)), none = vec4(0.0);
    vec4 color = vec4(own.rgb, 1.0), depths = vec4(front, back, own.a, 1.0);
    vec4 triangle = vec4(number_to_float(pw_triangle), number_to_float(serial), 0.0, 1.0);
    front_color = faces ? color : none;
    front_depths = faces ? depths : none;
    front_triangle = faces ? triangle : none;
    back_color = faces ? none : color;
    back_depths = faces ? none : depths;
    back_triangle = faces ? none : triangle;
    count = vec4(faces, !faces, 0.0, 0.0);
}
