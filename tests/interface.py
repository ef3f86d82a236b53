"""The public interface as it is now, and whether it still holds all that tests/fixtures/interface.txt promises.

`make interface` runs this to record what is new. It refuses to take a promise back.
"""

import ast
import importlib
import inspect
import re
import subprocess
import sys
from unittest.mock import MagicMock, patch

from support import BUILD, ROOT, run

PROMISES = ROOT / "tests/fixtures/interface.txt"
PROTOCOLS = {f"__{name}__" for name in ("init", "call", "getitem", "len", "iter", "next", "enter", "exit")}
C_TYPE_WORDS = {"void", "char", "int", "long", "unsigned", "float", "double", "bool", "const"}


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def without_parameter_names(declaration):
    def keep_types(word):
        return word[0] if word[0] in C_TYPE_WORDS or word[0].startswith("dr_") or word[0].endswith("_t") else ""

    return re.sub(r" +(?=[,)\[])", "", re.sub(r"(?<!\(\*)\b[a-z]\w*(?=[,)\[])", keep_types, declaration))


def c_interface():
    headers = sorted(ROOT.glob("include/detrec/*.h"))
    text = re.sub(r"/\*.*?\*/", "", "".join(path.read_text() for path in headers), flags=re.DOTALL)
    found = {f"header {path.name}": "" for path in headers}
    found |= {f"macro {name}": value for name, value in re.findall(r"#define (DR_(?!API)\w+) +(.*\S)", text)}
    text = " ".join(re.sub(r"(?m)^#.*", "", text).split())
    exported = output("nm", "-D", "--defined-only", BUILD / "libdetrec.so").split()
    for result, name, parameters in re.findall(r"DR_API ([^;(]*?)(\w+)(\([^;]*);", text):
        if name in exported:
            found[f"function {name}"] = result + without_parameter_names(parameters)
    for result, name, parameters in re.findall(r"typedef ([^;({]*)\(\*(\w+)\)(\([^;]*);", text):
        found[f"type {name}"] = result + without_parameter_names(parameters)
    for name, members in re.findall(r"typedef struct (\w+) \{ (.*?) \} \1;", text):
        found[f"struct {name}"] = re.sub(r"(?<=\))\([^;]*", lambda m: without_parameter_names(m[0]), members)
    for members in re.findall(r"enum \w* ?\{ (.*?),? \}", text):
        for member in members.split(", "):
            name, value = member.split(" = ")  # Each has its number written out.
            found[f"enum {name}"] = value
    return found


def command_interface():
    found = {}
    for command in re.findall(r"(?m)^  (\w+) ", run("--help").stdout):
        found[f"command {command}"] = ""
        flags = re.findall(r"(?m)^  (?:(-\w), )?(--[\w-]+) (\S?)", run(command, "--help").stdout)
        for alias, flag, value in flags:
            found |= {f"command {command} {name}": "takes a value" * bool(value) for name in (alias, flag) if name}
    return found


class Anything:
    def __class_getitem__(cls, _):
        return cls


def public_modules():
    """The extras are looked at without being installed."""
    torch, ultralytics = MagicMock(), MagicMock()
    torch.utils.data.Dataset = torch.utils.data.IterableDataset = Anything
    yolo = MagicMock()
    for task, name in {"detect": "Detection", "segment": "Segmentation", "pose": "Pose", "obb": "OBB"}.items():
        for role in "Trainer", "Validator":
            setattr(getattr(yolo, task), name + role, Anything)
    absent = ["torch.distributed", "torch.utils", "torch.utils.data", "ray", "ray.data", "pyarrow"]
    mocks = {"torch": torch, "ultralytics": ultralytics, "ultralytics.models.yolo": yolo}
    names = [path.stem for path in sorted(ROOT.glob("python/detrec/[a-z]*.py"))]
    package = importlib.import_module("detrec")  # Before the patch, whose end unloads what was imported under it.
    with patch.dict(sys.modules, mocks | dict.fromkeys(absent, MagicMock())):
        yield from [package] + [importlib.import_module(f"detrec.{name}") for name in names]


class Spelt(str):
    __repr__ = str.__str__


def signature(function):
    def plain(parameter):
        default = parameter.default
        if default is not parameter.empty and not isinstance(default, int | float | str | bytes | tuple | None):
            default = Spelt(getattr(default, "__name__", "..."))
        # Methods written in C call `self` positional-only, which nobody can tell by calling them.
        kind = parameter.POSITIONAL_OR_KEYWORD if parameter.name == "self" else parameter.kind
        return parameter.replace(annotation=parameter.empty, default=default, kind=kind)

    return str(inspect.Signature([plain(p) for p in inspect.signature(function).parameters.values()]))


def members_of(cls):
    found = {}
    for base in reversed([base for base in cls.__mro__ if base.__module__.startswith("detrec")]):
        source = "" if base.__module__ == "detrec._native" else inspect.getsource(base)
        assigned = re.findall(r"self\.([a-z]\w*)(?::.*)? = ", source)
        for name in [*inspect.get_annotations(base), *assigned, *vars(base)]:
            member = getattr(base, name, None)
            if not name.startswith("_") or name in PROTOCOLS:
                found[name] = base, signature(member) if inspect.isroutine(member) and callable(member) else ""
    return found


def is_public(cls):
    return cls.__name__[0] != "_" and cls.__module__ != "detrec._native" and cls is not Anything


def python_interface():
    """With the names that need no promise of their own, being inherited from a public class."""
    found, inherited = {}, set()
    for module in public_modules():
        for name in module.__all__:
            thing, key = getattr(module, name), f"python {module.__name__}.{name}"
            found[key] = signature(thing) if inspect.isfunction(thing) else str(thing) * isinstance(thing, int)
            if not inspect.isclass(thing):
                continue
            public = [base for base in thing.__mro__[1:-1] if is_public(base)]
            found[key] = " ".join(f"<{base.__name__}>" for base in public)
            for member, (owner, spelling) in members_of(thing).items():
                found[f"{key}.{member}"] = spelling
                if any(issubclass(base, owner) for base in public):
                    inherited.add(f"{key}.{member}")
    return found, inherited


def ways_to_call(spelling):
    """What callers may rely on, and the arguments that they must give."""
    arguments = ast.parse(f"def f{spelling}: pass").body[0].args
    positional = arguments.posonlyargs + arguments.args
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults + arguments.kw_defaults
    named = dict(zip((argument.arg for argument in positional + arguments.kwonlyargs), defaults, strict=True))
    ways = {(place, argument.arg) for place, argument in enumerate(positional)}
    ways |= {argument.arg for argument in arguments.args + arguments.kwonlyargs}
    ways |= {(name, ast.dump(default)) for name, default in named.items() if default}
    ways |= {mark for mark, given in (("*", arguments.vararg), ("**", arguments.kwarg)) if given}
    return ways, {name for name, default in named.items() if not default}


def keeps(promised, now):
    if now is None or now == promised:
        return now is not None
    if promised.startswith("uint64_t struct_size;"):
        return now.startswith(promised)
    if promised.startswith("<"):
        return set(promised.split()) <= set(now.split())
    if promised.startswith("(") and now.startswith("("):
        (old_ways, old_required), (ways, required) = ways_to_call(promised), ways_to_call(now)
        return old_ways <= ways and required <= old_required
    return False


def compare():
    """The promises that are broken, and the text that the file of promises should have."""
    python, inherited = python_interface()
    now = c_interface() | command_interface() | python
    promised = dict(line.partition(": ")[::2] for line in PROMISES.read_text().splitlines())
    broken = [
        f"{name}: was '{value}', and is " + (f"'{now[name]}'" if name in now else "gone")
        for name, value in promised.items()
        if not keeps(value, now.get(name))
    ]
    names = sorted(name for name in now if name in promised or name not in inherited)
    return broken, "".join(f"{name}: {now[name]}\n" if now[name] else f"{name}\n" for name in names)


if __name__ == "__main__":
    sys.path.insert(0, str(BUILD / "python"))
    broken, text = compare()
    if broken:
        sys.exit("\n".join(broken))
    PROMISES.write_text(text)
