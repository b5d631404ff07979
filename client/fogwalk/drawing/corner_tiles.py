"""GLSL for terrain and tile fog."""

from fogwalk_format.geometry import Rect

# The picture has a texel with a number for each tile, and the sheet has its 16 frames one below another.
_TILES = """
vec2 tile() { return uv * limits.xy + limits.zw; }
float number() { return round(texelFetch(picture, min(ivec2(tile()), textureSize(picture, 0) - 1), 0).r * 255); }
vec4 frame(float which) {
    vec2 margin = vec2(0.5, 8) / textureSize(sheet, 0);  // Half a texel, so that no other frame bleeds in.
    vec2 inside = clamp(fract(tile()), margin, 1 - margin);
    return textureLod(sheet, vec2(inside.x, (which + inside.y) / 16), 0);
}
"""

TERRAIN = _TILES + "void main() { colour = frame(number()); }"

TILE_FOG = (
    _TILES
    + """void main() {
    vec4 exact = texture(picture, uv);  // See TilePicture.
    float dark = frame(mod(number(), 16)).a * (1 - exact.b);
    float dim = frame(floor(number() / 16)).a * (1 - exact.a);
    colour = mix(unseen * dim, unexplored, max(dark, 1 - exact.g));
}"""
)


def limits(picture: Rect, first_tile: Rect) -> tuple[float, float, float, float]:
    """The uniform that leads from a place in the picture to one among the tiles."""
    x, y, width, height = first_tile
    return picture.width / width, picture.height / height, (picture.x - x) / width, (picture.y - y) / height
