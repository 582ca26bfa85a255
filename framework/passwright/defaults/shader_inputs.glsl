// What a shader file may read without declaring it, beside the `pw_` names. `pw.Glsl` sets these by `uniforms`.
#define HW_PERFORMANCE 1

uniform float arguments[16];
uniform int arguments_count;
uniform sampler2D channel0, channel1, channel2, channel3;
uniform bool channel0_given, channel1_given, channel2_given, channel3_given;
uniform bool keep_alpha;

uniform vec3 iResolution, iChannelResolution[4];
uniform sampler2D iChannel0, iChannel1, iChannel2, iChannel3;
uniform float iTime, iChannelTime[4];
uniform float iFrameRate = 60.0, iTimeDelta = 1.0 / 60.0, iSampleRate = 44100.0;
uniform int iFrame;
uniform vec4 iMouse, iDate;
