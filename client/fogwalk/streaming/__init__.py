"""Getting a map's files from a server or a folder, in the order that the player needs them. No GL.

    game's side                    loader's side
    -----------                    -------------
    Interest  ------------------>  planner -> scheduler -> downloads -> decoder
    Feed      <--- messages -----  memory  <------------------------------'

The two sides may be two threads, since all that passes between them is immutable.
"""
