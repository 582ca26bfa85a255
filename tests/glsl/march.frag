#version 330
// Sphere tracing in 64 steps, with normals by central differences, a highlight and fog.
uniform vec2 size;
uniform float time;
out vec4 color;

float box(vec3 p, vec3 extent) {
    vec3 q = abs(p) - extent;
    return length(max(q, 0.0)) + min(max(q.x, max(q.y, q.z)), 0.0);
}

float blended(float a, float b, float k) {
    float h = clamp(0.5 + 0.5 * (b - a) / k, 0.0, 1.0);
    return mix(b, a, h) - k * h * (1.0 - h);
}

float scene(vec3 p) {
    float ball = length(p - vec3(-0.6, 0.1, 0.0)) - 0.7;
    vec3 q = p - vec3(0.7, -0.2, 0.0);
    q.xz = mat2(cos(time), -sin(time), sin(time), cos(time)) * q.xz;
    float ring = length(vec2(length(p.xz) - 1.7, p.y + 0.6)) - 0.15;
    return min(min(blended(ball, box(q, vec3(0.4)) - 0.05, 0.3), ring), p.y + 0.8);
}

vec3 normal(vec3 p) {
    vec2 e = vec2(0.001, 0.0);
    return normalize(vec3(scene(p + e.xyy) - scene(p - e.xyy),
                          scene(p + e.yxy) - scene(p - e.yxy),
                          scene(p + e.yyx) - scene(p - e.yyx)));
}

void main() {
    vec2 screen = (2.0 * gl_FragCoord.xy - size) / size.y;
    vec3 eye = vec3(0.0, 0.6, 3.2), ray = normalize(vec3(screen.x, screen.y - 0.4, -1.8));
    float t = 0.0;
    for (int i = 0; i < 64; i++) {
        float d = scene(eye + t * ray);
        if (d < 0.001 || t > 20.0) break;
        t += d;
    }
    vec3 sky = vec3(0.5, 0.6, 0.8) - 0.3 * ray.y, shade = sky;
    if (t < 20.0) {
        vec3 n = normal(eye + t * ray), light = normalize(vec3(0.5, 0.8, 0.4));
        float highlight = pow(max(dot(n, normalize(light - ray)), 0.0), 16.0);
        shade = vec3(0.7, 0.5, 0.3) * (0.15 + 0.85 * max(dot(n, light), 0.0)) + 0.3 * highlight;
        shade = mix(shade, sky, 1.0 - exp(-0.01 * t * t));
    }
    color = vec4(pow(shade, vec3(1.0 / 2.2)), 1.0);
}
