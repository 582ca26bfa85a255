// Shadertoy's language is GLSL ES 3.00, which has continued lines and the packing functions. GLSL 3.30 doesn't.
#extension GL_ARB_shading_language_420pack : enable
#extension GL_ARB_shading_language_packing : enable

uniform vec3 iResolution;
uniform vec3 iChannelResolution[4];
uniform sampler2D iChannel0, iChannel1, iChannel2, iChannel3;

const vec4 iMouse = vec4(0.0);
const float iFrameRate = 60.0;
const float iTimeDelta = 1.0 / iFrameRate;
const float iSampleRate = 44100.0;

#define iTime pw_time
#define iFrame int(floor(pw_time * iFrameRate + 0.5))
#define iDate vec4(2000.0, 0.0, 1.0, pw_time)
#define iChannelTime (float[4](pw_time, pw_time, pw_time, pw_time))
#define HW_PERFORMANCE 1
