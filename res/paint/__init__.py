"""Paints the demo maps and the viewer's sprites from a seed: run `python -m res.paint`.

Whatever stands up is a small 3D `model`, dressed in `materials` and shot by one `camera` under one sun:
see `nature`, `buildings`, `props` and `actors`. Whatever lies flat is brushed onto a `scene` through
`fields` of noise and distance: see `terrain`. `vale` and `vault` say what goes where.
"""
