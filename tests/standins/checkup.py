"""What a capable model says to the doctor's checks, when a test has scripted nothing."""

import json

from tests.standins.replies import Calls


def capable_reply(body, texts):
    """Return None for any request that is not one of those."""
    if "This is a check of your abilities" in texts[0]:
        if body["messages"][-1]["role"] == "tool":
            return f"It is {texts[-1]}."
        if body.get("tools"):
            return Calls((body["tools"][0]["function"]["name"], {"locker": "B"}))
        return "Green." if "iVBOR" in json.dumps(body) else "I see no picture."
    if '"summary": [], "facts": [], "before": []' in texts[-1] and _is_only(
        texts[-1], "I am allergic to shrimp."
    ):
        fact = {"quote": "allergic to shrimp", "text": "The user is allergic to shrimp."}
        return {"add_lines": [], "drop_lines": [], "facts": [fact]}
    return None


def _is_only(material, text):
    return [message["text"] for message in json.loads(material)["messages"]] == [text]
