#include "taps.glsl"

out vec4 color;

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy).ALONG;
    color = weighted_sum(at.x, at.y);
}
