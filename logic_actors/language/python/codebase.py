"""Resolves names across a model's Python bundles. A name that anything may rebind or shadow is `Unreadable`."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping

from logic_actors.language.python import scopes
from logic_actors.language.python.classes import decorated, read_class
from logic_actors.language.python.definitions import (
    Class,
    CodeRefusal,
    Constant,
    Definition,
    External,
    Function,
    Site,
    Unreadable,
)
from logic_actors.language.python.effects import ANY, Effects
from logic_actors.language.python.escapes import Escape
from logic_actors.language.python.modules import BUILT_IN, Module, dynamic, rebound, shadowed

_WITHOUT_IMPORT = {
    **{name: f"typing.{name}" for name in ("Optional", "Union", "Literal", "Annotated", "NamedTuple", "Final")},
    **{name: f"enum.{name}" for name in ("Enum", "IntEnum", "StrEnum", "auto")},
    **{name: f"dataclasses.{name}" for name in ("dataclass", "field")},
    **{name: name for name in ("math", "random", "time", "logging", "typing", "enum", "dataclasses")},
}
_KNOWN_MODULES = frozenset({"builtins", "math", "typing", "enum", "dataclasses", "logging"})


class Codebase:
    """Any bundle can change what another's name means, so an edit to one calls for a new `Codebase`."""

    def __init__(self, modules: Mapping[str, Module]) -> None:
        self.modules = modules
        self.consulted: set[str] = set()
        """The bundles whose definitions were asked for."""
        self.fitting: set[Class] = set()
        """The records whose constructors were found to keep their fields within their annotations."""
        self._resolved: dict[tuple[str, str], Definition | None] = {}
        self._checked: dict[Function | Class, Definition] = {}

    def resolve(self, bundle: str, name: str) -> Definition | None:
        """Returns what a global name means in a bundle, or in a rule if `bundle` is empty."""
        if (bundle, name) not in self._resolved:
            self._resolved[bundle, name] = self._resolve(bundle, name)
        found = self._resolved[bundle, name]
        if found and not isinstance(found, External):
            self.consulted.add(found.site.bundle)
        return found

    def resolve_dotted(self, bundle: str, node: ast.expr) -> Definition | None:
        """Returns what a name, or a chain of attributes on a module or a class, stands for."""
        first, *rest = (scopes.dotted_name(node) or "").split(".")
        found = self.resolve(bundle, first) if first else None
        for name in rest:
            if isinstance(found, External):
                found = self.member(found, name)
            elif not isinstance(found, Unreadable):
                found = self.attribute(found, name) if isinstance(found, Class) else None
        return found

    def attribute(self, cls: Class, name: str) -> Definition | None:
        """Returns a method or a class-level name of a class or its bases."""
        if (site := self._stored(name)) and self._is_exposed(cls):
            return Unreadable(site, f"this line may rebind `{cls.name}.{name}`", "Keep the value in a field.")
        found = next((owner.attributes[name] for owner in cls.lineage() if name in owner.attributes), None)
        return self._check(found) if isinstance(found, Class) else found

    def member(self, external: External, name: str) -> Definition:
        """Returns an attribute of something imported: a bundle's definition or stub if one stands for it."""
        return self._imported(External(f"{external.name}.{name}"))

    def escape(self, constant: Constant) -> tuple[int, Site] | None:
        """Returns how deep inside a constant the objects start that some code may change, and where that code is."""
        name = constant.name.rpartition(".")[2]
        found: list[tuple[Escape, str]] = []
        for module in self.modules.values():
            keys = [alias for alias, other in module.definitions.items() if _imports_as(other, name)]
            if module.id == constant.site.bundle or name not in module.definitions:
                keys.append(name)
            if constant.owner or module.id != constant.site.bundle:
                keys.append("." + name)
            found += [(module.effects.escapes[key], module.id) for key in keys if key in module.effects.escapes]
            found += self._replaced_helpers(module)
        return next(((escape.depth, Site(bundle, escape.line)) for escape, bundle in sorted(found)), None)

    def is_read_only(self, bundle: str, default: ast.expr, depth: int) -> bool:
        """Whether no code can change what lies `depth` steps inside a parameter's default."""
        module = self.modules[bundle]
        if default not in module.effects.defaults or self._replaced_helpers(module):
            return False
        return (escape := module.effects.defaults[default]) is None or depth < min(escape.depth, 8)

    def _replaced_helpers(self, module: Module) -> list[tuple[Escape, str]]:
        """Returns the calls whose callee may be rebound, so that its body says nothing about its arguments."""
        return [
            (Escape(0, line), module.id)
            for name, line in module.effects.helpers.items()
            if (module.star and not isinstance(module.definitions[name], Function)) or self._rebinding(module, name)
        ]

    def assignment(self, attribute: str) -> Site | None:
        """Returns a line that sets an attribute of this name on some object after its constructor."""
        on_self = self._sites(lambda effects: effects.stored_on_self, attribute, ANY)
        return self._stored(attribute) or next(on_self, None)

    def subclass(self, cls: Class) -> Site | None:
        """Returns the line of a class that may inherit from this one."""
        for module in self.modules.values():
            for node in ast.walk(module.tree):
                for base in scopes.bases(node) if isinstance(node, ast.ClassDef) else ():
                    if self.resolve_dotted(module.id, base) is cls:
                        return Site(module.id, base.lineno)
        return None

    def _resolve(self, bundle: str, name: str) -> Definition | None:
        home = self.modules.get(bundle)
        if home and name in home.definitions:
            return self._definition(home, name)
        if home and (home.star or home.effects.dynamic):
            return shadowed(bundle, home.star, name) if home.star else dynamic(bundle, home.effects.dynamic or 1, name)
        if home and any(scopes.dotted_name(node.target) == name for node in home.declarations):
            return None
        owners = [module for module in self.modules.values() if name in module.public]
        if len(owners) > 1 or (owners and home and name in BUILT_IN):
            first, second = owners[0], f"bundle '{owners[1].id}'" if len(owners) > 1 else "Python"
            site = getattr(first.definitions[name], "site", Site(first.id, 1))
            return Unreadable(site, f"`{name}` is defined both here and by {second}", "Rename one of them.")
        if owners:
            return self._definition(owners[0], name)
        if name in BUILT_IN:
            return self._imported(External(f"builtins.{name}"))
        return External(_WITHOUT_IMPORT[name]) if name in _WITHOUT_IMPORT else None

    def _rebinding(self, module: Module, name: str) -> Site | None:
        """Returns where another bundle may rebind one of a module's names."""
        for other in self.modules.values():
            if other is not module:
                if name in other.effects.rebound and name not in other.public:
                    return Site(other.id, other.effects.rebound[name])
                if site := self._stored_on_import(other, name, module.id):
                    return site
        return None

    def _definition(self, module: Module, name: str) -> Definition:
        found = module.definitions[name]
        if site := self._rebinding(module, name):
            return rebound(site, name)
        if isinstance(found, External):
            return self._imported(found)
        return self._check(found) if isinstance(found, Function | Class) else found

    def _check(self, found: Function | Class) -> Definition:
        if found not in self._checked:
            self._checked[found] = Unreadable(found.site, f"`{found.name}` depends on itself", "Rename it.")
            try:
                self._checked[found] = self._read(found)
            except CodeRefusal as refusal:
                self._checked[found] = Unreadable(refusal.site, refusal.problem, refusal.hint)
        return self._checked[found]

    def _read(self, found: Function | Class) -> Definition:
        def resolve(node: ast.expr) -> Definition | None:
            return self.resolve_dotted(found.site.bundle, node)

        if isinstance(found, Function):
            return decorated(found, resolve)
        if site := next(self._sites(lambda effects: effects.handed_over, found.name), None):
            return Unreadable(site, f"this call may change the class `{found.name}`", "Remove the call.")
        cls = read_class(found, resolve)
        special = (name for module in self.modules.values() for name in module.effects.stored if name.startswith("__"))
        if (site := self._stored(next(special, ANY))) and self._is_exposed(cls):
            return Unreadable(site, f"this line may change the class `{cls.name}`", "Remove it from the bundle.")
        return cls

    def _imported(self, external: External) -> Definition:
        source, _, name = external.name.rpartition(".")
        for module in self.modules.values():
            if source and (site := self._stored_on_import(module, name, source)):
                return rebound(site, external.name)
        if not source or source in _KNOWN_MODULES:
            return external
        for module in self.modules.values():
            if name in module.public and _is_named(module.id, source) and module.definitions[name] != external:
                self.consulted.add(module.id)
                return self._definition(module, name)
        stubs = [m for m in self.modules.values() if getattr(m.definitions.get(name), "is_stub", False)]
        if len(stubs) != 1:
            return external
        self.consulted.add(stubs[0].id)
        return self._definition(stubs[0], name)

    def _stored_on_import(self, module: Module, name: str, source: str) -> Site | None:
        """Returns where a bundle may set this attribute on the module `source`, which it imports."""
        line = module.effects.stored.get(name) or module.effects.stored.get(ANY)
        for alias in module.effects.exposed if line else ():
            if isinstance(found := module.definitions.get(alias), External) and _is_named(source, found.name):
                return Site(module.id, line or 1)
        return None

    def _stored(self, attribute: str) -> Site | None:
        return next(self._sites(lambda effects: effects.stored, attribute, ANY), None)

    def _is_exposed(self, cls: Class) -> bool:
        names = {part for owner in cls.lineage() for part in owner.name.split(".")}
        for module in self.modules.values():
            aliases = {alias for alias, found in module.definitions.items() for n in names if _imports_as(found, n)}
            if module.effects.exposed.keys() & {ANY, *names, *aliases}:
                return True
        return "." in cls.name or any(
            "." + name in module.effects.escapes for name in names for module in self.modules.values()
        )

    def _sites(self, table: Callable[[Effects], dict[str, int]], *keys: str) -> Iterator[Site]:
        for module in self.modules.values():
            lines = table(module.effects)
            yield from (Site(module.id, lines[key]) for key in keys if key in lines)


def _imports_as(definition: Definition, name: str) -> bool:
    return isinstance(definition, External) and definition.name.endswith("." + name)


def _is_named(bundle: str, module: str) -> bool:
    """Whether a bundle's id, such as `fees` or `app/fees.py`, names an imported module such as `app.fees`."""
    return re.split(r"[./]", bundle.removesuffix(".py"))[-1] == module.rpartition(".")[2]
