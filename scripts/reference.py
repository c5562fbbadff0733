"""Write docs/reference.md from the docstrings of the public names."""

import inspect
import re
from pathlib import Path

import eigenfaces
from eigenfaces.core.recipe import OPTIONS

HEAD = """# API reference

`scripts/reference.py` writes this page from the docstrings. [Python](python.md) is the guide.

The examples use the demo's faces. `recognizer` is
`eigenfaces.train("data/orl", exclude=["10.pgm", "s40"], components=40)`, saved as `faces.model`."""


def documented():
    """Each public name with its object: the functions, then the classes with their members."""
    public = {name: getattr(eigenfaces, name) for name in eigenfaces.__all__}
    for name, thing in sorted(public.items(), key=lambda pair: inspect.isclass(pair[1])):
        yield name, thing
        if thing in (eigenfaces.Recognizer, eigenfaces.Evaluation):
            ours = [each for each in thing.__mro__ if each is not object]
            for key, member in (pair for each in ours for pair in vars(each).items()):
                if not key.startswith("_") and inspect.getdoc(member) and _is_code(member):
                    yield f"{name}.{key}", member


def _is_code(member):
    return inspect.isfunction(member) or isinstance(member, property)


def signature(name, function):
    given = inspect.signature(function).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    return f"`{name}{inspect.Signature(plain)}`"


def markdown(docstring):
    """A numpydoc text, with its entries as lists and its examples as code."""
    summary, *parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", docstring, flags=re.M)
    yield summary.strip()
    for title, body in zip(parts[::2], parts[1::2], strict=True):
        if title == "Examples":
            yield f"```pycon\n{body.strip()}\n```"
        elif title in ("Parameters", "Attributes", "Returns", "Yields", "Raises"):
            entries = re.findall(r"^(\S.*)\n?((?: +.*\n?)*)", body, flags=re.M)
            yield f"{title}:\n\n" + "\n".join(bullet(*entry) for entry in entries)
        else:
            yield body.strip()


def bullet(head, text):
    name, _, kind = head.partition(" : ")
    return " ".join(f"- `{name}`{kind and f' ({kind})'}{text and ':'} {text}".split())


def page():
    parts = [HEAD]
    for name, thing in documented():
        parts.append(f"{'###' if '.' in name else '##'} {name}")
        if inspect.isfunction(thing):
            parts.append(signature(name, thing))
        parts += markdown(inspect.cleandoc(thing.__doc__)) if thing.__doc__ else []
        if thing is eigenfaces.Recipe:
            kinds = {k: ", ".join(v.choices) or v.kind.__name__ for k, v in OPTIONS.items()}
            parts.append("\n".join(bullet(f"{k} : {kinds[k]}", OPTIONS[k].summary) for k in kinds))
        elif thing is eigenfaces.Verdict:
            parts.append(f"One of the strings {', '.join(f'`{each}`' for each in thing)}.")
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    target = Path(__file__).parent.parent / "docs/reference.md"
    target.write_text(page(), encoding="utf-8", newline="\n")
