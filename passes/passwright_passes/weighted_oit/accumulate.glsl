uniform float near, far;

layout(location = 0) out vec4 colors;   // the weighted sum, and in alpha how much of the frame shows through
layout(location = 1) out vec4 weights;  // their sum, in red

void apply(Fragment f) {
    float way = clamp((-f.view.z - near) / (far - near), 0.0, 1.0);
    float weight = f.color.a * exp2(-falloff * way);
    colors = vec4(f.color.rgb * weight, f.color.a);
    weights = vec4(weight);
}
