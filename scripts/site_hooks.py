"""Gives the site the maths library that the labelling page ships, so that it fetches nothing."""

from pathlib import Path

from mkdocs.structure.files import File

TEMML = Path(__file__).parents[1] / "src/tiebreak/labelling/web/static/temml"


def on_files(files, config):
    for path in TEMML.iterdir():
        files.append(File.generated(config, f"temml/{path.name}", abs_src_path=str(path)))
    return files
