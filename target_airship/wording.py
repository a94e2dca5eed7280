"""Small helps for writing messages."""


def counted(number: int, one: str = "row", many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"
