"""The chart of costs that each demo ends with."""


def bars(costs: dict[str, int]) -> list[str]:
    most = max(costs.values())
    return [
        f"  {name:<20} {cost:>6,}  {'#' * max(1, round(40 * cost / most))}" for name, cost in costs.items()
    ]
