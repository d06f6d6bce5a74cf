"""Outputs and conversations of the kinds that models write."""

import json

import tiebreak

ITEMS = 20
MARKDOWN = r"""## Which plan is cheaper?

It is **Basic**: the plans cost $5 and $10, so over \(n\) months you save $5n$.

| Plan | Price | Seats |
|---|---:|:-:|
| Basic | $5 | 1 |
| Team | $10 | 5 |

Steps:

    - Count the months
    - Multiply
        - by the `price`

\[
\begin{aligned} s &= \sum_{i=1}^{n} (10 - 5) \\
- s &= \boxed{\frac{-10n}{2}} \end{aligned}
\]

```python
def saving(months):  # in dollars
    return 5 * months if months > 0 else "none"
```

See [the prices](https://example.com/a_b "Prices") and ![a chart](/static/chart.png) <img src=x>.
Last line."""
ARABIC = "Python هي لغة برمجة سهلة التعلم، وتستخدم في تحليل البيانات.\n\nThe word مرحبا means hello."
CALL = {
    "id": "call_Zx9",
    "type": "function",
    "function": {"name": "weather", "arguments": '{"city": "Oslo"}'},
}
OPENAI = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Is it cold in Oslo?"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "call_Zx9", "content": "-3 C"},
    {"role": "assistant", "content": "Yes, it is **-3 C**."},
    {"role": "user", "content": "What should I wear?"},
]
AS_TEXT = (
    'system: Be brief.\n\nuser: Is it cold in Oslo?\n\ncall weather: city = "Oslo"\n\n'
    "result of weather: -3 C\n\nassistant: Yes, it is **-3 C**.\n\nuser: What should I wear?"
)


def graded_study(one, other, question="Which plan?", **options):
    """Every item is the same. A list of messages is given as JSON."""
    one, other, question = (json.dumps(it) if isinstance(it, list) else it for it in (one, other, question))
    scale = {} if options.keys() & {"grade_range", "side_by_side"} else {"grades": ["fail", "pass"]}
    outputs = {"gpt": [one] * ITEMS, "claude": [other] * ITEMS}
    options |= {"shown": {"question": [question] * ITEMS}, "real_answers": [one, other]}
    return tiebreak.select(outputs, seed=0, **scale, **options)
