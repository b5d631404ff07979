"""Write the source folders and the viewer's sprites."""

from pathlib import Path

from . import actors, vale, vault

ROOT = Path(__file__).parents[2]
SEED = 7

if __name__ == "__main__":
    for name, sheet in actors.sheets().items():
        sheet.save(ROOT / "client/fogwalk/viewer/art" / f"{name}.png", optimize=True)
    for name, paint in {"vale": vale.paint, "vault": vault.paint}.items():
        paint(SEED).save(ROOT / "res/source" / name)
        print(f"painted res/source/{name}")
