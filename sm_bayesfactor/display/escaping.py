"""Users' text in LaTeX and in notebooks, where it must stay text."""

#: Keeps a notebook from reading dollar signs as mathematics.
NOT_MATH = 'class="tex2jax_ignore mathjax_ignore"'

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\n": " ",
    "\r": " ",
    **{character: "\\" + character for character in "{}#$%&_"},
}


def latex(text: str, leave: str = "") -> str:
    """Escape all but the characters in `leave`, which a later step handles."""
    escaped = text.translate({ord(key): value for key, value in _LATEX.items() if key not in leave})
    # At the start of a row these would be read as part of the line break before it.
    return "{}" + escaped if escaped.lstrip().startswith(("[", "*")) else escaped
