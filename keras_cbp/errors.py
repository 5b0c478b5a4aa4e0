"""Errors that the user can act on. The CLI prints them without a traceback."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A recipe, path or file is wrong. The message says what, and what to do.

    Example:
        >>> try:
        ...     keras_cbp.run(source="no/such/folder", target="field")
        ... except keras_cbp.InputError as error:
        ...     message = str(error)
    """


def suggest(word: str, options: Iterable[str]) -> str:
    """Name the nearest valid option, or list them when none is near."""
    valid = list(options)
    typed, folded = word.casefold(), {each.casefold(): each for each in valid}
    containing = [each for each in folded if len(typed) > 3 and typed in each]
    if nearest := difflib.get_close_matches(typed, folded, n=1) or containing:
        return f"Did you mean '{folded[nearest[0]]}'?"
    return f"Choose from: {', '.join(valid[:40])}{', ...' if len(valid) > 40 else ''}."
