"""What can go wrong in the dim algebra. The core turns these into coded errors."""


class DimSyntaxError(ValueError):
    """Text that is no dim expression."""


class DimLimitError(DimSyntaxError):
    """Text that is past one of the parser's limits."""

    def __init__(self, limit: str, found: int) -> None:
        super().__init__(limit, found)  # pickle makes it again from these
        self.limit = limit
        self.found = found

    def __str__(self) -> str:
        return f"the expression is past the limit on {self.limit}"


class TooComplexError(ArithmeticError):
    """An expression outgrew the size budget."""


class UndecidedError(TypeError):
    """A plain answer was asked of something that depends on a symbol."""
