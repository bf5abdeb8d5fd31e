"""Parses Python's expression grammar, extended with common spellings such as `&&`, `=>` and `=`.

Python's own parser is not used: it knows none of those spellings, rounds decimals, and nests a long sum until the stack
runs out.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from sys import float_info, intern
from typing import NamedTuple

from logic_actors.language.errors import Refusal, past_limit, quote, unsupported
from logic_actors.language.pyexpr import syntax
from logic_actors.language.pyexpr.calls import BUILTINS, METHODS, call_node, is_keyword, python_call
from logic_actors.language.pyexpr.syntax import (
    BRACKETS,
    COLLECTIONS,
    INFIX,
    POSTFIX,
    PREFIX,
    RESERVED,
    RUNS,
    TRUTHS,
    Node,
    is_tuple,
)
from logic_actors.language.pyexpr.syntax_hints import Assignment, check_bitwise, check_chain, unexpected
from logic_actors.language.pyexpr.tokens import END, is_number, is_string, read_number, read_string, read_word, tokenize
from logic_actors.limits import Limits


class Parsed(NamedTuple):
    tree: Node
    assignment: Assignment | None
    """Any `=` that has yet to be checked against its name's sort."""
    untyped: Refusal | None
    """Why the text is refused unless it uses a declared type or Python code, as `x is None` is."""
    called: Sequence[str]
    """The names that it calls, built-in or not."""
    has_tuples: bool
    """Whether it compares or unpacks tuples that are written in place."""


def parse(text: str, limits: Limits) -> Parsed:
    parser = Parser(text, limits)
    tree = parser.statement()
    parser.accept(";")
    if parser.token != END:
        raise parser.unexpected("an operator")
    return Parsed(tree, parser.assignment, parser.untyped, parser.called or (), parser.has_tuples)


def parse_name(text: str, limits: Limits) -> str | None:
    """Returns the canonical spelling if the text is exactly one name, else None."""
    if text.isidentifier() and text.isascii():
        return None if text in RESERVED else text
    try:
        parser = Parser(text, limits)
        node = parser.expression()
    except Refusal:
        return None
    # A comment would hide the rest of the text.
    is_whole = parser.token == END and text.rstrip().endswith(parser.tokens[-2])
    return node.value if node.op == "name" and is_whole else None


class Parser:
    __slots__ = (
        "_brackets", "_limits", "_operators", "_short_digits", "assignment", "at", "called", "has_tuples", "tokens",
        "untyped",
    )  # fmt: skip

    def __init__(self, text: str, limits: Limits) -> None:
        self.tokens = tokenize(text)
        self.at = 0
        self.assignment: Assignment | None = None
        self.untyped: Refusal | None = None
        self.called: list[str] = []
        self.has_tuples = False
        self._limits = limits
        self._short_digits = min(18, limits.number_digits)
        # Brackets and operators are counted apart, so that each `not (` adds one level of depth.
        self._brackets = 0
        self._operators = 0

    @property
    def token(self) -> str:
        return self.tokens[self.at]

    def accept(self, token: str) -> bool:
        found = self.tokens[self.at] == token
        self.at += found
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected(f"`{token}`")

    def unexpected(self, wanted: str) -> Refusal:
        return unexpected(self.tokens, self.at, wanted)

    def _needs_types(self, refusal: Refusal) -> None:
        self.untyped = self.untyped or refusal

    def statement(self) -> Node:
        start = self.at
        if not self.accept("if"):
            return self.expression()
        condition, end = self.expression(), self.at
        self.expect(":")
        return Node("implies", start, (condition, self._nested(self.statement)), (start + 1, end))

    def expression(self, loosest: int = syntax.IFF) -> Node:
        """Parses up to the first operator that binds more loosely than `loosest`."""
        tokens, start = self.tokens, self.at
        token = tokens[start]
        # Most operands are a plain name or a small number.
        if token.isidentifier() and token.isascii() and token not in RESERVED:
            self.at = start + 1
            left = Node("name", start, (), intern(token))
            if tokens[start + 1] in POSTFIX:
                left = self._postfix(left)
        elif token.isdigit() and token.isascii() and token[0] != "0" and len(token) <= self._short_digits:
            self.at = start + 1
            left = Node("lit", start, (), int(token))
        else:
            left = self._operand(loosest)
        while (found := INFIX.get(tokens[self.at])) and found[0] >= loosest:
            level = found[0]
            if level == syntax.COMPARE:
                left = self._comparison(start, left, loosest)
            elif level in RUNS:
                operands, operators = [left], []
                while found and found[0] == level:
                    self.at += 1
                    operators.append(found[1])
                    operands.append(self.expression(level + 1))
                    found = INFIX.get(tokens[self.at])
                left = Node(RUNS[level], start, operands, operators)
            else:
                left = self._right_associative(start, left, *found)
        return left

    def _nested(self, parse: Callable[..., Node], *arguments: object) -> Node:
        self._operators += 1
        self._check_depth(self._operators)
        node = parse(*arguments)
        self._operators -= 1
        return node

    def _check_depth(self, depth: int) -> None:
        if depth > self._limits.pyexpr_depth:
            problem = f"the text is nested more than {self._limits.pyexpr_depth:,} levels deep"
            raise past_limit(problem, "Give its inner parts names, in rules of their own.", self.at)

    def _right_associative(self, start: int, left: Node, level: int, op: str) -> Node:
        end = self.at
        self.at += 1
        if level == syntax.CONDITIONAL:
            condition = self.expression(syntax.OR)
            self.expect("else")
            return Node("if", start, (condition, left, self._nested(self.expression, syntax.CONDITIONAL)))
        right = self._nested(self.expression, syntax.UNARY if level == syntax.POWER else level)
        if self.tokens[end] == "=>" and right.op == "lit" and type(right.value) in (int, Fraction):
            raise Refusal("`=>` is an implication, and a number follows it", "Write `>=` to compare.", end)
        return Node(op, start, (left, right), (start, end))

    def _comparison(self, start: int, left: Node, loosest: int) -> Node:
        tokens = self.tokens
        operands, operators, places = [left], [], []
        while (found := INFIX.get(tokens[self.at])) and found[0] == syntax.COMPARE:
            operator = found[1]
            places.append(self.at)
            self.at += 1
            if operator == "not":
                self.expect("in")
                operator = "not in"
            elif operator == "is":
                self._needs_types(unexpected(tokens, places[-1], "an operator"))
                operator = "is not" if self.accept("not") else "is"
            before, operand = self.at, self.expression(syntax.BIT_OR)
            if operand.op in "&|^" and operand.at == before:
                check_bitwise(operand, self.token)
            if operand.op in COLLECTIONS and is_tuple(operands[-1]) and (is_tuple(operand) or "in" in operator):
                self.has_tuples = True
            operators.append(operator)
            operands.append(operand)
        if tokens[start] == "!" and left.op == "not" and set(operators) - {"==", "!="}:
            raise Refusal("`!` negates only what stands next to it", "Write `not (x > 1)`.", start)
        node = Node("compare", start, operands, operators)
        if tokens[places[0]] == "=":
            check_chain(tokens, places)
            # Only the last `=` can be an assignment, and only where a whole expression starts.
            assigns = loosest <= syntax.CONDITIONAL and left.op == "name" and len(places) == 1
            self.assignment = Assignment(node, places[0], self.token) if assigns else None
        return node

    def _operand(self, loosest: int) -> Node:
        start, token = self.at, self.token
        if (prefix := PREFIX.get(token)) and prefix[0] >= min(loosest, syntax.UNARY):
            self.at += 1
            return Node(prefix[1], start, (self._nested(self.expression, prefix[0]),))
        if token.isidentifier() and token not in RESERVED:
            self.at += 1
            node = Node("name", start, (), read_word(token))
        elif token in BRACKETS:
            node = self._bracketed()
        elif token in TRUTHS:
            self.at += 1
            node = Node("lit", start, (), TRUTHS[token])
        elif is_number(token):
            self.at += 1
            node = Node("lit", start, (), read_number(token, self._limits.number_digits, start))
        elif is_string(token):
            self.at += 1
            node = Node("lit", start, (), read_string(token, start))
        elif token == "None":
            self._needs_types(self.unexpected("a value"))
            self.at += 1
            node = Node("none", start)
        else:
            raise self.unexpected("a value")
        return self._postfix(node) if self.token in POSTFIX else node

    def _postfix(self, node: Node) -> Node:
        steps = 0
        while (token := self.tokens[self.at]) in POSTFIX:
            if token == ".":
                node = self._attribute(node)
            elif token == "[":
                node = self._subscript(node)
            elif node.op == "name":
                node = self._call(node.value, node.at)
            else:
                self._needs_types(self.unexpected("an operator"))
                node = python_call(node, *self._arguments("")[:2])
            if (steps := steps + 1) > 1:
                self._check_depth(steps)
        return node

    def _attribute(self, node: Node) -> Node:
        self.at += 1
        at, word = self.at, self.token
        if not word.isidentifier():
            raise self.unexpected("a field's name")
        self.at += 1
        if word in METHODS and self.token == "(":
            call = self._call(word, at)
            if len(call.args) != 1:
                raise unsupported(f"`{word}` takes one argument here", f"Call it as `text.{word}('a')`.", at)
            return Node(word, node.at, (node, call.args[0]))
        if node.op != "name":
            hint = "Only names have fields, and the only methods are `startswith` and `endswith`."
            if node.op == "dict" and word == "get":
                hint = "Write `({'a': 1}[key] if key in ['a'] else default)`."
            self._needs_types(unsupported(f"{quote('.' + word)} is not supported here", hint, at))
            return Node("attribute", node.at, (node,), read_word(word))
        return Node("name", node.at, (), f"{node.value}.{read_word(word)}")

    def _subscript(self, node: Node) -> Node:
        key = self._bracketed("]", "tuple")
        if node.op != "name":
            return Node("index", node.at, (node, key))
        spelling = _spell_subscript(key)
        if spelling is None:
            hint = "Write the table in place, as in `{'eu': 10, 'us': 20}[region]`, or make the subscript a literal."
            self._needs_types(unsupported(f"there is no table {quote(node.value)} to look in", hint, key.at))
            return Node("index", node.at, (node, key))
        return Node("name", node.at, (), f"{node.value}[{spelling}]")

    def _call(self, name: str, at: int) -> Node:
        args, keywords, first_argument = self._arguments(name)
        if name not in METHODS:
            self.called.append(name)
        try:
            node = call_node(name, at, args, keywords)
        except Refusal as refusal:
            self._needs_types(refusal)
            return python_call(Node("name", at, (), name), args, keywords)
        if node.op == "implies":
            node.value = first_argument
        return node

    def _arguments(self, name: str) -> tuple[list[Node], list[tuple[str, Node]], tuple[int, int]]:
        """Parses a call's brackets. Also returns the first argument's first token, and the one after its last."""
        self._open()
        args: list[Node] = []
        keywords: list[tuple[str, Node]] = []
        first = first_end = self.at
        while (word := self.tokens[self.at]) != ")":
            if word.isidentifier() and self.tokens[self.at + 1] == "=" and is_keyword(name, word):
                self.at += 2
                keywords.append((word, self.expression()))
            elif keywords:
                raise self.unexpected("`)`")
            elif args:
                args.append(self.expression())
            else:
                argument, first_end = self.expression(), self.at
                args.append(self._comprehension(argument, "generator") if self.token == "for" else argument)
            if not self.accept(",") and self.token != ")":
                raise self.unexpected("`,` or `)`")
        self.at += 1
        self._brackets -= 1
        return args, keywords, (first, first_end)

    def _open(self) -> None:
        self._brackets += 1
        self._check_depth(self._brackets)
        self.at += 1

    def _bracketed(self, closing: str = "", kind: str = "") -> Node:
        """Parses a display, a comprehension, or an expression in round brackets."""
        start = self.at
        if not closing:
            closing, kind = BRACKETS[self.token]
        self._open()
        members = [] if self.token == closing else [self.expression()]
        if members and self.token == "for":
            node = self._comprehension(members[0], "generator" if kind == "tuple" else kind)
        elif members and kind == "tuple" and self.token != ",":
            node = members[0]
        else:
            keyed = kind == "set" and (not members or self.token == ":")
            while members:
                if keyed:
                    self.expect(":")
                    members.append(self.expression())
                if not self.accept(",") or self.token == closing:
                    break
                members.append(self.expression())
            node = Node("dict", start, members) if keyed else Node("display", start, members, kind)
        self.expect(closing)
        self._brackets -= 1
        return node

    def _comprehension(self, element: Node, kind: str) -> Node:
        clauses: list[Node] = []
        while self.accept("for"):
            at, variables = self.at, [self._loop_variable(clauses)]
            while self.accept(","):
                self.has_tuples = True
                variables.append(self._loop_variable(clauses))
            self.expect("in")
            parts = [self.expression(syntax.OR)]
            while self.accept("if"):
                parts.append(self.expression(syntax.OR))
            clauses.append(Node("for", at, parts, ",".join(variables)))
            self._check_depth(len(clauses))
        return Node("comprehension", element.at, (element, *clauses), kind)

    def _loop_variable(self, clauses: list[Node]) -> str:
        variable = read_word(self.token)
        if not self.token.isidentifier() or self.token in RESERVED:
            raise unsupported("`for` takes plain names", "Write `for i in [1, 2, 3]`.", self.at)
        if variable in BUILTINS or variable == "math" or any(variable == clause.value for clause in clauses):
            raise unsupported(f"{quote(variable)} already has a meaning here", "Choose another name.", self.at)
        self.at += 1
        return variable


def _spell_subscript(key: Node) -> str | None:
    """Spells a literal subscript as `ast.unparse` does. Returns None for any other subscript."""
    if key.op == "lit":
        if type(key.value) is Fraction:
            return repr(float(key.value)) if key.value <= float_info.max else None
        return repr(key.value)
    if key.op == "neg" and key.args[0].op == "lit" and type(key.args[0].value) in (int, Fraction):
        return (number := _spell_subscript(key.args[0])) and f"-{number}"
    if key.op == "display" and key.value == "tuple" and key.args:
        parts = [part for member in key.args if member.op != "display" and (part := _spell_subscript(member))]
        if len(parts) == len(key.args):
            return ", ".join(parts) + ("," if len(parts) == 1 else "")
    return None
