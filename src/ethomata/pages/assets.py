"""The shared files, as text to put in a page."""

from importlib.resources import files

# Plain scripts, in the order in which they need each other. Browsers load no modules from a file on disk.
_SCRIPTS = ("elements.js", "marks.js", "arena.js", "series.js")


def text_of(package: str, *names: str) -> str:
    """These files of a package, end to end."""
    return "\n".join(files(package).joinpath(name).read_text(encoding="utf-8") for name in names)


def base_style() -> str:
    return text_of("ethomata.pages", "base.css")


def base_script() -> str:
    return text_of("ethomata.pages", *_SCRIPTS)
