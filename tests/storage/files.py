"""Made-up messages, and the files of the index that holds them."""

from datetime import date, timedelta

LAMP = "The gift is a **Zorvathquik** lamp."


def day(number):
    at = f"{date(2024, 1, 1) + timedelta(days=number)}T09:00:00Z"
    return {
        "role": "user",
        "content": LAMP if number == 3 else f"Day {number}: I weeded the garden.",
        "at": at,
    }


def stored_files(app, kind=""):
    return sorted((app.home / "snapshots").glob(f"*.{kind}*"))
