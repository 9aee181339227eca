"""The built-in calculator. It works in fractions, so 0.1 + 0.2 is 0.3."""

import ast
import math
import operator
import re
from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

from mullwork.core.types.errors import ToolError

MAX_LENGTH = 1_000
MAX_DIGITS = 4_000
_MAX_BITS = int(MAX_DIGITS * math.log2(10))
_MAX_FACTORIAL = 1_400
_Number = Fraction | float
_SIGNS = str.maketrans({"^": "**", "×": "*", "·": "*", "÷": "/", "−": "-", "π": "pi", "\n": " "})
_CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau}


def calculator(expression: str) -> str:
    """Work out arithmetic exactly, such as (12.5 + 3) * 2**10 / 7 or sqrt(2)."""
    if len(expression) > MAX_LENGTH:
        raise ToolError(f"The expression is over {MAX_LENGTH:,} characters. Split it up.")
    source = expression.translate(_SIGNS).strip().rstrip("= ")
    if not re.search(r"[a-z]\w*\(", source):  # Among arguments, a comma is not for thousands.
        source = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", source)
    try:
        return _shown(_value(ast.parse(source, mode="eval").body, source))
    except ZeroDivisionError:
        raise ToolError("That divides by zero.") from None
    except OverflowError:
        raise ToolError(f"A number in that is too big (at most {MAX_DIGITS:,} digits).") from None
    except (SyntaxError, RecursionError, MemoryError):
        raise _unsupported(source) from None
    except (ValueError, TypeError) as error:
        raise ToolError(f"That has no value: {error}.") from None


def _value(node: ast.expr, source: str) -> _Number:
    match node:
        case ast.Constant(value=int() as whole) if not isinstance(whole, bool):
            result: Any = whole
        case ast.Constant(value=float()):
            result = _decimal(ast.get_source_segment(source, node) or "")
        case ast.Name(id=name) | ast.Attribute(ast.Name("math"), name) if name in _CONSTANTS:
            result = _CONSTANTS[name]
        case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
            result = _OPERATORS[type(sign)](_value(operand, source))
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
            result = _OPERATORS[type(sign)](_value(left, source), _value(right, source))
        case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("math"), name), args, []) if (
            name in _FUNCTIONS
        ):
            result = _FUNCTIONS[name](*(_value(arg, source) for arg in args))
        case _:
            raise _unsupported(ast.get_source_segment(source, node) or source)
    return _bounded(result)


def _bounded(result: int | _Number | complex) -> _Number:
    if isinstance(result, complex):
        raise ValueError("it is not a real number")
    if isinstance(result, float):
        if not math.isfinite(result):
            raise OverflowError
        return result
    exact = Fraction(result)
    if _bits(exact) <= _MAX_BITS:
        return exact
    return float(exact)


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def _decimal(text: str) -> Fraction:
    exponent = text.lower().partition("e")[2]
    if exponent and abs(int(exponent)) > MAX_DIGITS:
        raise OverflowError
    return Fraction(text)


def _power(base: _Number, exponent: _Number) -> _Number | complex:
    if isinstance(base, Fraction) and isinstance(exponent, Fraction):
        if exponent == Fraction(1, 2):
            return _root(base)
        if exponent.denominator == 1 and (_bits(base) - 1) * abs(exponent) <= _MAX_BITS:
            return base**exponent.numerator
    result: float | complex = float(base) ** float(exponent)
    return result


def _root(number: _Number) -> _Number:
    if isinstance(number, Fraction) and number >= 0:
        root = Fraction(math.isqrt(number.numerator), math.isqrt(number.denominator))
        if root * root == number:
            return root
    return math.sqrt(number)


def _round(number: _Number, places: _Number = Fraction(0)) -> Fraction:
    """Halves go away from zero, as on paper."""
    if abs(_whole(places)) > MAX_DIGITS:
        raise OverflowError
    scale = Fraction(10) ** _whole(places)
    size = math.floor(abs(Fraction(number)) * scale + Fraction(1, 2)) / scale
    return size if number >= 0 else -size


def _whole(number: _Number) -> int:
    if number != int(number):
        raise ValueError("a whole number is needed")
    return int(number)


def _counting(function: Callable[..., int]) -> Callable[..., int]:
    def call(*numbers: _Number) -> int:
        if numbers and _whole(numbers[-1]) > _MAX_FACTORIAL:
            raise OverflowError
        if len(numbers) == 2 and _whole(numbers[0]).bit_length() * numbers[1] > 4 * _MAX_BITS:
            raise OverflowError
        return function(*map(_whole, numbers))

    return call


def _shown(number: _Number) -> str:
    if isinstance(number, float):
        return f"{number:.15g}"
    if number.denominator == 1:
        return str(number.numerator)
    decimal = Context(prec=60).divide(Decimal(number.numerator), Decimal(number.denominator))
    if Fraction(decimal) == number:
        return f"{decimal:f}" if decimal.adjusted() > -30 else str(decimal)
    rounded = Context(prec=max(15, decimal.adjusted() + 5)).plus(decimal)
    return f"{rounded} (exactly {number})" if _bits(number) < 64 else f"{rounded} (rounded)"


def _unsupported(text: str) -> ToolError:
    return ToolError(
        f"Cannot work out {text[:80]!r}. Use numbers, + - * / // % ** and parentheses, "
        f"pi, e, and {', '.join(_FUNCTIONS)}."
    )


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FROM_MATH = "floor ceil exp log log2 log10 sin cos tan asin acos atan degrees radians"
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sqrt": _root,
    "pow": _power,
    "round": _round,
    "abs": abs,
    "min": min,
    "max": max,
    "ln": math.log,
    "gcd": lambda *numbers: math.gcd(*map(_whole, numbers)),
    "lcm": lambda *numbers: math.lcm(*map(_whole, numbers)),
    **{name: _counting(getattr(math, name)) for name in ("factorial", "comb", "perm")},
    **{name: getattr(math, name) for name in _FROM_MATH.split()},
}
