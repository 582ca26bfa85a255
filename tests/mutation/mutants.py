"""Plausible bugs, in every built-in pass that has a reference and in the GPU code that they share."""

from mutation.planting import Glsl, Mutant, Python

PEEL, NODES, BLEND = "depth_peel/peel.glsl", "depth_peel/collect.glsl", "depth_peel/blend.glsl"
SHEET, MERGE = "depth_peel/sheet.glsl", "depth_peel/merge.glsl"
PLANE, TAPS, PLACING = "cutting/plane.glsl", "blur/taps.glsl", "overlay/placing.glsl"
FRAGMENT, VERTEX = "pass_api/glsl/library/fragment.glsl", "pass_api/glsl/library/mesh_vertex.glsl"
MESHES, MAIN = "pass_api/glsl/library/meshes.glsl", "pass_api/glsl/library/draw_main.glsl"
DEPTH = "pass_api/glsl/library/depth.glsl"
FEATURES = "passwright_passes.edges.features"
NORMAL, MAP = "normal_color.py", "colormap/colormap.glsl"
LUT, FXAA = "lut/lut.glsl", "fxaa/fxaa.glsl"
PBR, BRDF, LIGHTING = "pbr/pbr.glsl", "pbr/brdf.glsl", "pbr/lighting.glsl"
PREMULTIPLIED = "vec4(f.color.rgb * f.color.a, f.color.a)"
TWICE = "vec4(f.color.rgb * f.color.a * f.color.a, f.color.a)"


def glsl(technique, bug, file, old, new):
    return Mutant(technique, bug, Glsl(file, old, new))


def python(technique, bug, function, old, new):
    return Mutant(technique, bug, Python(function, old, new))


# fmt: off
VERTICES = [
    glsl("displace", "the mid level is not scaled", "displace.py", "(amount * (level - mid));",
         "(amount * level - mid);"),
    glsl("displace", "the height is green", "displace.py", "0.0).r;", "0.0).g;"),
    glsl("displace", "split normals pull apart", "displace.py", "v.smooth_normal * (", "v.normal * ("),
    glsl("displace", "the picture never repeats", "displace.py", "repeat ? fract(uv) : uv", "uv"),
    glsl("displace", "the attribute is ignored", "displace.py", "1.0) * weight;", "1.0);"),
    glsl("displace", "it moves 1% too far", "displace.py", "(amount * (level", "(1.01 * amount * (level"),
]

SURFACES = [
    glsl("alpha_test", "the cutoff is 5% low", "alpha_test.py", "f.color.a < cutoff ", "f.color.a < 0.95 * cutoff "),
    glsl("alpha_test", "what is kept becomes opaque", "alpha_test.py", "discard; }", "discard; f.color.a = 1.0; }"),
    glsl("holes", "a reversed comparison on one side", "holes.py", "f.uv.y < rect.w", "f.uv.y > rect.w"),
    glsl("holes", "the last of several is skipped", "holes.py", "i < rects_count;", "i < max(rects_count - 1, 1);"),
    glsl("holes", "v runs downward", "holes.py", "rect = rects[i];",
         "rect = vec4(rects[i].x, 1.0 - rects[i].w, rects[i].z, 1.0 - rects[i].y);"),
    glsl("clip_plane", "the plane is in view space", PLANE, "dot(f.world - plane_point", "dot(f.view - plane_point"),
    glsl("clip_plane", "the point is ignored", PLANE, "dot(f.world - plane_point", "dot(f.world"),
    glsl("clip_plane", "faces in the plane are lost", PLANE, "< -slack", "< slack"),
    glsl("clip_plane", "alpha mode leaves a ghost", "clip_plane.py", "f.color.a = 0.0;", "f.color.a *= 0.02;"),
    glsl("corner_cut", "only the first plane counts", "corner_cut.py", "normals[i], point", "normals[0], point"),
    glsl("section_box", "five walls are enough", "section_box.py", "1 : 6", "1 : 5"),
    glsl("section_box", "the z walls are missing", "section_box.py", "i < 3;", "i < 2;"),
    glsl("hashed_alpha", "every mesh has the same noise", "hashed_alpha.py", "+ 1u, f.mesh)", "+ 1u, 0)"),
    glsl("hashed_alpha", "noise per pixel, not per sample", "hashed_alpha.py", "f.cell.x)", "int(f.pixel.x))"),
    glsl("normal_color", "the normal is in world space", NORMAL, "n = f.view_normal;", "n = f.normal;"),
    glsl("normal_color", "back faces aren't turned", NORMAL, "n * sign(n.z) * 0.5", "n * 0.5"),
    glsl("normal_color", "gamma 2.2 for sRGB", NORMAL, "pw_srgb_to_linear(n * sign(n.z) * 0.5 + 0.5)",
         "pow(n * sign(n.z) * 0.5 + 0.5, vec3(2.2))"),
    glsl("colormap", "bins are half a bin off", MAP, "* float(count));", "* float(count - 1) + 0.5);"),
    glsl("colormap", "the mesh's alpha is lost", MAP, "f.color.a * color.a", "color.a"),
    glsl("colormap", "the mesh's colour tints the map", MAP, "vec4(color.rgb,", "vec4(f.color.rgb * color.rgb,"),
    glsl("colormap", "over gets under's colour", MAP, "return over;", "return under;"),
    glsl("colormap", "NaN gets the first colour", MAP, "if (isnan(x)) return nan_color;", "if (isnan(x)) x = zero;"),
    glsl("colormap", "the logarithm has the wrong base", MAP, "x = log2(", "x = 0.6931472 * log2("),
    glsl("edges", "the lines swap red and blue", "edges/__init__.py", "= color.rgb;", "= color.bgr;"),
    python("edges", "the angle is in radians", f"{FEATURES}:creases", "math.radians(degrees)", "degrees"),
    python("edges", "winding makes creases", f"{FEATURES}:creases", "cosine, -cosine", "cosine, cosine"),
    python("edges", "angles ignore the scale", f"{FEATURES}:creases", "not np.array_equal(metric, np.eye(3))", "False"),
    python("edges", "silhouettes ignore perspective", f"{FEATURES}:silhouettes", "if view.perspective:", "if False:"),
    python("edges", "rims run on past the corner", "passwright_passes.edges.rims:_in_front", "heights < 0)",
           "heights < -1e9)"),
    glsl("light", "directions aren't normalised", "light/light.glsl", "normalize(directions[i])", "directions[i]"),
    glsl("light", "back faces are lit from behind", "light/light.glsl", "f.front ? 1.0 : -1.0", "1.0"),
    glsl("light", "unlit meshes are lit", "light/light.glsl", "if (!f.lit) return;", ""),
    glsl("light", "emission is lit too", "light/light.glsl", "f.color.rgb * received + f.emission",
         "(f.color.rgb + f.emission) * received"),
    glsl("pbr", "roughness is not squared", BRDF, "max(perceived * perceived, 0.045", "max(perceived, 0.045"),
    glsl("pbr", "Schlick's power is four", BRDF, "squared * squared * x", "squared * squared"),
    glsl("pbr", "sheen is shadowed on one side only", BRDF, " + fibre_shadowing(nv, smoothness)", ""),
    glsl("pbr", "a normal map's green points down", "pbr/normal_map.glsl", "+ bend.y", "- bend.y"),
    glsl("pbr", "the environment turns backwards", LIGHTING, "environment_turn;", "environment_turn * vec2(1, -1);"),
    glsl("pbr", "the atlas is half a texel off", LIGHTING, "(side - 1.0) + side)", "side + side)"),
    glsl("pbr", "a spot light's edge is linear", LIGHTING, "cone * cone", "cone"),
    glsl("pbr", "light that bounces twice is lost", PBR, " + (share - once) * diffused", ""),
    glsl("pbr", "occlusion spares reflections", PBR, "gloss *= open;", ""),
    glsl("pbr", "the coat bends with the base", PBR, "coat_nv = facing(coat_normal, v)", "coat_nv = nv"),
    glsl("pbr", "highlights fade with alpha", PBR, " + pane * gloss", ""),
    glsl("pbr", "perspective views look straight ahead", PBR, "-unit(f.view)", "vec3(0.0, 0.0, 1.0)"),
]

LOOKUP, PACK = "shadows/lookup.glsl", "shadows/pack.glsl"
SHADOWS = [
    glsl("light", "shadows are half a texel off", LOOKUP, "first + 0.5 - at", "first - at"),
    glsl("light", "a receiver's slope is ignored", LOOKUP, "place.z + dot(slope, offset)", "place.z"),
    glsl("light", "the coarsest map wins", LOOKUP, "&& nearness < 1e5", "&& nearness < 1e5 && column < 0"),
    glsl("light", "translucent shadows are grey", LOOKUP, "next.yzw", "next.zzz"),
    glsl("light", "translucent layers don't multiply", PACK, "left *= 2.0", "left = 2.0"),
    glsl("light", "a caster's slope is reversed", PACK, "? unit : -unit", "? -unit : unit"),
    glsl("light", "casters are too clear", "shadows/casting.glsl", "2.0 * alpha * color", "2.2 * alpha * color"),
    glsl("light", "back faces shade themselves", "shadows/receive.glsl", ": -f.face_normal", ": f.face_normal"),
    glsl("light", "every light has the first one's shadow", "light/light.glsl", "shadow(i, f)", "shadow(0, f)"),
    glsl("light", "the ground's shadow has no alpha", "shadows/ground.glsl",
         "1.0 - (1.0 - behind.a) * least", "behind.a"),
    glsl("pbr", "a lamp has another's shadow", "pbr/pbr.glsl", "shadow(i, f)", "shadow(0, f)"),
    glsl("pbr", "a lamp's slopes have no perspective", PACK, "spread * dot(normal.xy, place)", "0.0"),
    glsl("pbr", "glass casts a grey shadow", "pbr/shadows.py", "transmits * color, 1.0));", "transmits, 1.0));"),
    glsl("ssao", "convex bends occlude too", "ssao/occlusion.glsl", "4.0 * dot(bend, to_eye)", "4.0"),
    glsl("ssao", "distant surfaces occlude", "ssao/occlusion.glsl", "2.0 - apart", "2.0"),
    glsl("ssao", "the pattern doesn't change from row to row", "ssao/occlusion.glsl", "4 * (cell.y & 3)", "0"),
    glsl("ssao", "smoothing crosses silhouettes", "ssao/smoothing.glsl", "2.0 - gap", "2.0"),
    glsl("ssao", "alpha is darkened too", "ssao/ssao.glsl", "0.6)), color.a)", "0.6)), color.a * (1.0 - own))"),
]

DRAWS = [
    glsl("opaque", "alpha darkens the colour", "opaque.py", "(f.color.rgb, 1.0)", "(f.color.rgb * f.color.a, 1.0)"),
    glsl("opaque", "a 1% gain error", "opaque.py", "(f.color.rgb, 1.0)", "(f.color.rgb * 1.01, 1.0)"),
    glsl("opaque", "surfaces in one plane fight", DEPTH, "pw_depth_margin = (", "pw_depth_margin = 0.0 * ("),
    python("opaque", "decals have the driver's depth", "passwright.backends.gl.coplanar:_Splitter._search",
           "find_coplanar(tree, gap)", "find_coplanar(tree, gap) & False"),
    glsl("opaque", "the driver's depth is not reversed", VERTEX, "> 0.0 ? near :", "> 0.0 ? ahead - near :"),
    glsl("opaque", "margins are a hundred times as wide", DEPTH, "min(PW_THICKNESS *", "min(100.0 * PW_THICKNESS *"),
    glsl("sorted", "alpha is applied twice", "sorted.py", PREMULTIPLIED, TWICE),
    python("sorted", "meshes aren't sorted", "passwright_passes.sorted:Sorted.render_gl", "gpu.far_to_near()", "None"),
    glsl("depth_peel", "a peel epsilon", PEEL, "if (tied && (", "if (!tied && front <= at.end + 4000 || tied && ("),
    glsl("depth_peel", "peeling loses coplanar layers", PEEL, "pw_triangle >= at.last", "true"),
    glsl("depth_peel", "peeling puts the leader of a tie on top", "depth_peel/advance.glsl", "tied && key.x > at.held",
         "false"),
    python("depth_peel", "a cap of four layers", "passwright_passes.depth_peel.peel:render", "itertools.count()",
           "range(4 if limit is None else limit + 1)"),
    glsl("depth_peel", "peeling applies alpha twice", PEEL, PREMULTIPLIED, TWICE),
    glsl("depth_peel", "peeling ignores the depth buffer", PEEL, "if (pw_occluded()) discard;", ""),
    python("depth_peel", "peeling stops at nearly opaque", "passwright_passes.depth_peel.peel:render", "else OPAQUE",
           "else 0.9"),
    glsl("depth_peel", "lists keep depth in 12 bits", NODES, "uint node = new_node",
         "pw_linear_depth = floor(pw_linear_depth * 4096.0) / 4096.0; uint node = new_node"),
    glsl("depth_peel", "lists blend one layer too many", BLEND, "front.count++ < limit", "front.count++ <= limit"),
    glsl("depth_peel", "lists put ties in reverse", "depth_peel/sort.glsl", "details[a].x > details[b].x",
         "details[a].x < details[b].x"),
    glsl("depth_peel", "lists don't merge ties", "depth_peel/sort.glsl", " && front > back", ""),
    python("depth_peel", "lists copy half of their box", "passwright_passes.depth_peel.lists:Lists.render",
           "scissor=self.box, image", "scissor=(*self.box[:2], self.box[2] // 2, self.box[3]), image"),
    glsl("depth_peel", "sheets put ties in reverse", MERGE, "found.z < last && found.z > latest",
         "(last == FAR || found.z > last) && (latest == NONE || found.z < latest)"),
    glsl("depth_peel", "sheets don't see ties", MERGE, "if (uint(back) << 2 >= (window[1] & ~INDEX)) break;", ""),
    glsl("depth_peel", "sheets take a face twice", SHEET, "pw_triangle >= number", "pw_triangle > number"),
    glsl("depth_peel", "sheets keep another draw's fragments", "depth_peel/pack.glsl", "== serial", "> 0"),
    glsl("depth_peel", "sheets count half of a tile", "depth_peel/deepest.glsl", "x < TILE", "x < TILE / 2"),
    glsl("depth_peel", "sheets hide the opaque fragment too", SHEET, "front > texelFetch", "back >= texelFetch"),
    python("depth_peel", "sheets skip a lone deep tile", "passwright_passes.depth_peel.remainder:Rectangles.over",
           "a + b > c + d", "a + b > c + d + 1"),
    python("depth_peel", "sheets lose a mesh's last tiles", "passwright_passes.depth_peel.groups:_pieces",
           "np.ceil(high)", "np.floor(high)"),
    glsl("depth_peel", "opaque scenes swap red and blue", "depth_peel/__init__.py", ".rgb, 1.0", ".bgr, 1.0"),
    glsl("weighted_oit", "far fragments weigh more", "weighted_oit/accumulate.glsl", "-falloff * way", "falloff * way"),
    glsl("weighted_oit", "the weight leaves out alpha", "weighted_oit/accumulate.glsl", "f.color.a * exp2", "exp2"),
]

SHARED = [
    glsl("depth_peel", "a mesh alone swaps red and blue", MESHES, "pw_meshes[0].color", "pw_meshes[0].color.bgra"),
    glsl("sorted", "geometry is 1/16 pixel off", VERTEX, "    pw_v_view = ",
         "    gl_Position.x += gl_Position.w / 256.0; pw_v_view = "),
    glsl("sorted", "a half-texel offset", FRAGMENT, "texture(pw_texture, f.uv)",
         "texture(pw_texture, f.uv + 0.5 / vec2(textureSize(pw_texture, 0)))"),
    glsl("sorted", "texels stay premultiplied", FRAGMENT, "(texel.a > 0.0 ? 1.0 / texel.a : 0.0)", "1.0"),
    glsl("sorted", "colours aren't perspective-correct", MESHES, "PW_VARYING vec4 pw_v_color;",
         "noperspective PW_VARYING vec4 pw_v_color;"),
    glsl("sorted", "a column of samples is counted twice", "backends/gl/shaders/sample_mean.glsl", "ivec2(x, y)",
         "ivec2(max(x - 1, 0), y)"),
    glsl("tonemap", "a fused frame is encoded upside down", "backends/gl/shaders/fused_tail.glsl",
         "int(pw_target_size.y) - 1 - cell.y", "cell.y"),
    glsl("normal_color", "normals aren't renormalised", FRAGMENT, "pw_direction(pw_v_normal)", "pw_v_normal"),
    glsl("opaque", "alpha 0 takes depth", MAIN, "!(f.color.a > 0.0)", "f.color.a < 0.0"),
    glsl("tonemap", "the encoder keeps premultiplied colour", "backends/gl/shaders/srgb8.glsl",
         "color.rgb / alpha", "color.rgb"),
]

JOINS, LIFTING = "pass_api/glsl/library/joins.glsl", "pass_api/glsl/library/lifting.glsl"
STROKE, CLIPPING = "pass_api/glsl/library/stroke_fragment.glsl", "backends/gl/shaders/project_segments.glsl"
STROKES = [
    glsl("depth_peel", "a line blends twice at a joint", JOINS, "return beaten;", "return false;"),
    glsl("depth_peel", "a line is 5% too wide", JOINS, "<= pw_radius * pw_radius", "<= 1.1 * pw_radius * pw_radius"),
    glsl("depth_peel", "a line's values ignore perspective", JOINS, "inside && pw_depth_range.z > 0.0", "false"),
    glsl("depth_peel", "a line's search stops at once", JOINS, "crosses = search < 2 &&", "crosses = false &&"),
    glsl("depth_peel", "a line sinks into its surface", LIFTING, "<= in_plane + sunk", "<= sunk"),
    glsl("depth_peel", "a line shows through a wall", LIFTING, "sunk * steepness +", "sunk * steepness + 0.3 +"),
    glsl("depth_peel", "a clipped line's colours are squeezed", CLIPPING, "floatBitsToInt(kept),",
         "floatBitsToInt(vec2(0.0, 1.0)),"),
    glsl("depth_peel", "a point is square", STROKE, "max(abs(offset.x), abs(offset.y)) > 0.5",
         "max(abs(offset.x), abs(offset.y)) > max(pw_radius, 0.5)"),
    glsl("depth_peel", "a point's sphere is flat", STROKE, "distance -= radius * on_sphere.z;", ""),
    glsl("light", "a point's sphere is hollow", STROKE, "on_sphere.xy = -offset", "on_sphere.xy = offset"),
    glsl("light", "a line's normal is the camera's", STROKE, " - along * dot(along, back)", ""),
]

IMAGES = [
    python("blur", "weights over R, the rest on the centre", "passwright_passes.blur.gl:_sweep", "= stage.weights\n",
           "= stage.weights + ((np.arange(stage.taps) == stage.taps // 2) - stage.weights) / (stage.taps // 2 + 1)\n"),
    Mutant("blur", "in straight alpha",
           Glsl(TAPS, "vec4(0.0) : color;", "vec4(0.0) : vec4(color.rgb / max(color.a, 1e-6), color.a);"),
           Glsl("blur/fragment.glsl", "weighted_sum(at.x, at.y);", "weighted_sum(at.x, at.y); color.rgb *= color.a;")),
    glsl("blur", "a half-texel offset", TAPS, "texelFetch(source, ivec2(inside, line).ALONG, 0)",
         "texture(source, (vec2(inside, line) + vec2(1.0, 0.5)).ALONG / vec2(textureSize(source, 0)))"),
    glsl("blur", "a 1% gain error", "blur/fragment.glsl", "weighted_sum(at.x, at.y);",
         "weighted_sum(at.x, at.y) * 1.01;"),
    glsl("blur", "mirror skips the edge pixel", TAPS, "border.y - position", "border.y - 1 - position"),
    glsl("blur", "the compute shader clamps to 1", "blur/compute.glsl", "pixel, total)", "pixel, min(total, 1.0))"),
    glsl("overlay", "cover and contain are swapped", PLACING, "texels.y > frame.y", "texels.y < frame.y"),
    glsl("overlay", "an odd pixel goes the other way", PLACING, "spare + ivec2(0, 1)", "spare + ivec2(1, 0)"),
    glsl("overlay", "a half-texel offset", PLACING, "(0.5 - shift) * ratio", "(0.5 - shift) * ratio + 0.5"),
    glsl("overlay", "opacity leaves the colour", "overlay/layer.glsl", "vec4(tint.rgb, 1.0) * (tint.a * opacity)",
         "vec4(tint.rgb, opacity) * tint.a"),
    glsl("mix", "overlay is hard light", "mix/mix.glsl", "hard_light(under, top)", "hard_light(top, under)"),
    glsl("mix", "atop is over", "mix/mix.glsl", "vec2(frame, 1.0 - layer)", "vec2(1.0, 1.0 - layer)"),
    glsl("threshold", "the weights of standard definition", "threshold.py", "vec3(0.2126, 0.7152, 0.0722)",
         "vec3(0.299, 0.587, 0.114)"),
    glsl("threshold", "luminance is premultiplied", "threshold.py", " / max(pixel.a, 1e-6)", ""),
    glsl("tonemap", "exposure is in powers of e", "tonemap.py", "exp2(exposure)", "exp(exposure)"),
    glsl("tonemap", "a mistyped coefficient", "tonemap.py", "0.8748", "0.8784"),
    glsl("tonemap", "highlights keep their saturation", "pbr_neutral.glsl", "0.15 * (top", "0.0 * (top"),
    glsl("outline", "the far side is marked", "outline/breaks.glsl", "clamp((bend -", "clamp((-bend -"),
    glsl("outline", "creases are marked on both sides", "outline/edges.glsl", "sharp * side *", "sharp *"),
    glsl("outline", "samples are off centre", "outline/spread.glsl", "(float(k) + 0.5) / float(scale) - 0.5",
         "float(k) / float(scale)"),
    glsl("lut", "red and blue are swapped", LUT, "texelFetch(table, cell, 0)", "texelFetch(table, cell.bgr, 0)"),
    glsl("lut", "colour stays premultiplied", LUT, " / max(pixel.a, 1e-6)", ""),
    glsl("lut", "the domain's start is ignored", LUT, "(color - low)", "color"),
    glsl("lut", "the wrong tetrahedron", LUT, "1 - ahead.brg", "1 - ahead.gbr"),
    glsl("lut", "a long curve starts again", LUT, "index >> 8", "0"),
    glsl("lut", "trilinear mixes blue by green", LUT, "mix(near, far, part.b)", "mix(near, far, part.g)"),
    glsl("lut", "strength is squared", LUT, "graded, strength)", "graded, strength * strength)"),
    glsl("fxaa", "alpha edges are missed", FXAA, "contrast.y > PREFERENCE * contrast.x", "false"),
    glsl("fxaa", "corners are rounded", FXAA, "/ rise > STEP", "/ rise > -1e9"),
    glsl("fxaa", "the wrong neighbour is mixed in", FXAA, "cell + across), share", "cell - across), share"),
    glsl("fxaa", "the walk stops a pixel early", FXAA, "count <= reach", "count < reach"),
    glsl("fxaa", "the threshold is ignored", FXAA, "PREFERENCE * threshold", "0.0"),
    glsl("outline", "the colour's alpha is ignored", "outline/outline.glsl", "covered * color.a", "covered"),
]

FAST_CPU = [
    python("blur", "the fast CPU path clamps to 1", "passwright_passes.blur:Blur.render_cpu",
           "cpu.blur(image.bands, self.gaussian)", "cpu.blur(image.bands, self.gaussian).pixels().clip(0, 1)"),
]
# fmt: on

MUTANTS = [*VERTICES, *SURFACES, *SHADOWS, *DRAWS, *SHARED, *STROKES, *IMAGES, *FAST_CPU]
