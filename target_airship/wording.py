"""Small helps for writing messages."""


def counted(rows: int) -> str:
    return f"{rows:,} row{'s' * (rows != 1)}"
