"""GLSL. Software GL has a fast path for a shader that only copies, so COPY is used wherever it will do."""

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
uniform sampler2D picture, sheet;
uniform vec4 tint, limits, unexplored, unseen;
in vec2 uv;
out vec4 colour;
"""

COPY = "void main() { colour = texture(picture, uv); }"

TINTED = "void main() { colour = texture(picture, uv) * tint; }"

CLAMPED = "void main() { colour = texture(picture, clamp(uv, limits.xy, limits.zw)) * tint; }"
