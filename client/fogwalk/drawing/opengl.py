"""pyglet's bindings of OpenGL, which also serve a context that is not pyglet's."""

import pyglet

# Importing them would open a hidden window, and make its context current in place of pygame's.
# A pyglet game still has that window if it wants it, from when it imports pyglet.window.
_wanted, pyglet.options.shadow_window = pyglet.options.shadow_window, False
try:
    import pyglet.gl as gl
finally:
    pyglet.options.shadow_window = _wanted

__all__ = ["gl"]
