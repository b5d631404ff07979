"""How every benchmark prints its figures."""


def heading(title, *columns):
    print(f"\n{title:<52}" + "".join(f"{column:>14}" for column in columns), flush=True)


def row(name, *figures):
    cells = (
        f"{figure:,.{0 if abs(figure) >= 1000 else 2}f}" if isinstance(figure, float | int) else figure
        for figure in figures
    )
    print(f"  {name:<50}" + "".join(f"{cell:>14}" for cell in cells), flush=True)
