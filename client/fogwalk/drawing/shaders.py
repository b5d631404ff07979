"""GLSL. Software GL has a fast path for a shader that only copies, so COPY is used wherever it will do."""

UNIFORMS = ("area", "source", "tint", "limits", "unexplored", "unseen", "sheet")

CORNERS = """#version 330 core
uniform vec4 area, source;  // left, top, right, bottom: as shares of the viewport and of the texture
layout(location = 0) in vec2 corner;
out vec2 uv;
void main() {
    uv = mix(source.xy, source.zw, corner);
    gl_Position = vec4((mix(area.xy, area.zw, corner) * 2 - 1) * vec2(1, -1), 0, 1);
}"""

QUADS = """#version 330 core
layout(location = 0) in vec4 corner;  // as shares of the viewport, and of the texture
layout(location = 1) in vec4 corner_fog;
layout(location = 2) in float corner_opacity;
out vec2 uv;
out vec4 fog;
out float opacity;
void main() {
    uv = corner.zw;
    fog = corner_fog;
    opacity = corner_opacity;
    gl_Position = vec4((corner.xy * 2 - 1) * vec2(1, -1), 0, 1);
}"""

HEADER = """#version 330 core
uniform sampler2D picture, sheet;
uniform vec4 tint, limits, unexplored, unseen;
in vec2 uv;
out vec4 colour;
"""

# Goes before a shader, to enlarge its picture with square pixels at any zoom. A screen pixel that lies across two of
# them takes its share of each, so that all look equally wide.
SQUARE_PIXELS = """
vec2 snapped() {
    vec2 size = textureSize(picture, 0), texel = uv * size, edge = round(texel);
    return (edge + clamp((texel - edge) / min(fwidth(texel), 1), -0.5, 0.5)) / size;
}
#define uv snapped()
"""

COPY = "void main() { colour = texture(picture, uv); }"

FILL = "void main() { colour = tint; }"

TINTED = "void main() { colour = texture(picture, uv) * tint; }"

CLAMPED = "void main() { colour = texture(picture, clamp(uv, limits.xy, limits.zw)) * tint; }"

# For QUADS. A sheet that is read with `here` is a picture of the whole window.
_HERE = "vec4 here(sampler2D window) { return texelFetch(window, ivec2(gl_FragCoord.xy), 0); }\n"
_FOGGED = """
in vec4 fog;
in float opacity;
vec4 fogged(vec4 thing) { return vec4(thing.rgb * (1 - fog.a) + fog.rgb * thing.a, thing.a) * opacity; }
"""

ITEM = _FOGGED + "void main() { colour = fogged(texture(picture, uv)); }"

FRONT = _HERE + _FOGGED + "void main() { colour = fogged(vec4(here(sheet).rgb, 1) * texture(picture, uv).a); }"

# What is wholly under opaque fog has none, so that the fog hides whatever a game draws there.
OPAQUE = 0.998
SILHOUETTE = _FOGGED + f"void main() {{ colour = vec4(texture(picture, uv).a * opacity * float(fog.a < {OPAQUE})); }}"

WITHIN_SHEET = _HERE + "void main() { colour = here(picture) * float(here(sheet).a > 0); }"

BESIDE_SHEET = _HERE + "void main() { colour = here(picture) * float(here(sheet).a == 0); }"
