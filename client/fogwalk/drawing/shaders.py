"""GLSL. Under software GL every instruction shows in the frame time, so each shader does one thing."""

UNIFORMS = ("area", "source", "tint", "limits", "unexplored", "unseen", "sheet")

CORNERS = """#version 330 core
uniform vec4 area, source;  // left, top, right, bottom: as shares of the viewport and of the texture
out vec2 uv;
void main() {
    vec2 corner = vec2(gl_VertexID >> 1, gl_VertexID & 1);
    uv = mix(source.xy, source.zw, corner);
    gl_Position = vec4((mix(area.xy, area.zw, corner) * 2 - 1) * vec2(1, -1), 0, 1);
}"""

HEADER = """#version 330 core
uniform sampler2D picture;
uniform vec4 tint, limits, unexplored, unseen;
in vec2 uv;
out vec4 colour;
vec4 fog(vec2 explored_visible) {
    return mix(unexplored, unseen * (1 - explored_visible.y), explored_visible.x);
}
"""

COPY = "void main() { colour = texture(picture, uv); }"

TINTED = "void main() { colour = texture(picture, uv) * tint; }"

CLAMPED = "void main() { colour = texture(picture, clamp(uv, limits.xy, limits.zw)) * tint; }"

SMOOTH_FOG = "void main() { colour = fog(texture(picture, uv).rg); }"

TILE_FOG = """
uniform sampler2D sheet;
float clearness(float stored, vec2 inside) {
    float frame = 15 - stored, margin = 2.0 / textureSize(sheet, 0).x;  // half a texel of one frame
    vec2 place = vec2(mod(frame, 4), floor(frame / 4)) + clamp(inside, margin, 1 - margin);
    return 1 - textureLod(sheet, place / 4, 0).r;
}
void main() {
    vec2 tile = uv * textureSize(picture, 0);
    vec2 frames = texelFetch(picture, ivec2(tile), 0).rg;
    colour = fog(vec2(clearness(frames.x, fract(tile)), clearness(frames.y, fract(tile))));
}"""
