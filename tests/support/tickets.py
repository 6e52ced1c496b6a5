"""A table of free text, and a scripted model's programs and labels for it."""

import re

QUESTION = "How many tickets are complaints about delivery?"
COUNT = "(label_texts(df.message, 'Is it about delivery?', ['yes', 'no']) == 'yes').sum()"
COUNT_AGAIN = (
    "```python\nlen(df[label_texts(df['message'], 'Did it come late?', ['yes', 'no']) == 'yes'])\n```"
)
_MESSAGES = (
    "My order never came to the door",
    "The parcel was fine but the bill is wrong",
    "I can't log in at all",
)


def tickets(count):
    """A third are about delivery."""
    return "id,message\n" + "".join(f"{n},{_MESSAGES[n % 3]} (ref {n})\n" for n in range(count))


def labels(body):
    texts = re.findall(r"^(\d+): (.*)", body["messages"][-1]["content"], re.MULTILINE)
    return "\n".join(f"{number}: {'yes' if 'never came' in text else 'no'}" for number, text in texts)
