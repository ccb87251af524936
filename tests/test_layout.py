"""The direction of imports, as `docs/architecture.md` draws it, and the rules that remote code depends on."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import absa_hf

PACKAGE = Path(absa_hf.__file__).parent
FOUNDATION = {"core", "checkpoints", "version"}
MAY_IMPORT = {
    "core": set(),
    "models": {"core"},
    "checkpoints": {"core"},
    "data": {"core"},
    "runtimes": {"core"},
    "evaluation": {*FOUNDATION, "data"},
    "training": {*FOUNDATION, "data", "evaluation"},
    "batch": {*FOUNDATION, "data", "runtimes"},
    "report": {*FOUNDATION, "data", "batch"},
    "cli": {*FOUNDATION, "data", "runtimes", "evaluation", "training", "batch", "report"},
    "__main__": {"cli"},
    "version": set(),
}
FILES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def import_statements(module):
    """All of a module's import statements, also those in functions and under `TYPE_CHECKING`."""
    tree = ast.parse(FILES[module].read_text(encoding="utf-8"))
    return [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]


def imported_by(module, statement):
    """The modules of the package that one statement imports."""
    if isinstance(statement, ast.Import):
        return {alias.name for alias in statement.names} & FILES.keys()
    package = module if FILES[module].name == "__init__.py" else module.rpartition(".")[0]
    source = resolve_name("." * statement.level + (statement.module or ""), package)
    names = {f"{source}.{alias.name}" for alias in statement.names}
    return {name if name in FILES else source for name in names} & FILES.keys()


IMPORTS = {
    module: {target for statement in import_statements(module) for target in imported_by(module, statement)}
    for module in FILES
}


def folder_of(module):
    """A module's top folder, such as `core`, or for an architecture its own, such as `models.ram`."""
    parts = module.split(".")[1:]
    return ".".join(parts[:2] if parts[:1] == ["models"] else parts[:1])


def test_imports_run_one_way_and_only_registration_names_an_architecture():
    wrong = [
        f"{module} imports {target}"
        for module, targets in IMPORTS.items()
        if module != "absa_hf"
        for target in targets
        if folder_of(target) not in {folder_of(module), *MAY_IMPORT[module.split(".")[1]]}
    ]
    assert wrong == []
    assert "absa_hf.core.records" in IMPORTS["absa_hf.models.ram.processing_ram"]


def test_no_modules_import_each_other_in_a_circle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == FILES.keys()


def test_only_the_commands_for_training_need_the_training_code():
    users = {module for module, targets in IMPORTS.items() if "training" in map(folder_of, targets)}
    assert {module for module in users if folder_of(module) == "cli"} == {"absa_hf.cli.train"}


def test_the_code_of_a_checkpoint_can_be_flattened():
    shipped = [
        module
        for module, path in FILES.items()
        if module.startswith(("absa_hf.core.", "absa_hf.models.")) and path.name != "__init__.py"
    ]
    assert [name for name, count in Counter(FILES[module].name for module in shipped).items() if count > 1] == []
    for module in shipped:
        for statement in import_statements(module):
            if targets := imported_by(module, statement):
                is_relative = isinstance(statement, ast.ImportFrom) and statement.level > 0 and statement.module
                assert is_relative and targets <= set(shipped), f"{module}: {ast.unparse(statement)}"
                assert all(target.endswith(f".{statement.module}") for target in targets), module
