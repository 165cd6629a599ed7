"""What is said about forgetting, which is always what happened."""

import re

from omoide.base.text import is_japanese, plain, sentences_of
from omoide.chat.forget_phrases import HINT

# What a model could take for a request, and then answer with one of the claims.
_ASKING = (
    r"(?:^|[,.;!?] |\b(?:please|and|just|(?:can|could|would|will) you|you to) )"
    r"(?:forget |(?:delete|erase) my )|\b(?:from|wipe|clear|erase) your memory|記憶から"
    r"|(?:は|ことを?|もう)忘れて(?!しま|ちゃ|い?[たるま])|忘れて(?:ください|ほしい|[。!]?$)"
)
_CLAIM = (
    r"(?i)(?<![\"“'‘])(?:\b(?:i(?:['’]ve| have|['’]ll| will)(?: now| just)? (?:forg[eo]t|erase|delete|remove)"
    r"|(?:consider (?:it|that)|(?:it|that)(?:['’]s| is| has been)) (?:now )?(?:forgotten|erased|deleted))"
    r"|^forgotten|is (?:now )?forgotten|i won['’]t remember)"
    r"|(?:忘れ|(?:消去|削除|消)し)(?:ておき)?(?:ま(?:した|す)|たよ|るね)(?![か」])"
)


def truthful(question: str, reply: str) -> str:
    """Take out a model's claim to have forgotten something: a request that reached it hid nothing."""
    if not HINT.search(said := plain(question)) or not re.search(_ASKING, said):
        return reply
    claims = [sentence for sentence in sentences_of(reply) if re.search(_CLAIM, sentence.strip())]
    if not claims:
        return reply
    notice = (
        "何も消していません。消したいときは「今のは忘れて」か「〜のことは忘れて」とだけ言ってください。"
        if is_japanese(question)
        else 'Nothing has been forgotten. For that, say only "forget that" or "forget about" something.'
    )
    for claim in claims:
        reply = reply.replace(claim, "")
    return f"{notice} {reply.strip()}".strip()


def refusal_of_everything(japanese: bool) -> str:
    if japanese:
        return "何も変えていません。すべて消すには、ウェブページか omoide erase --all を使ってください。"
    return "Nothing has changed. To erase everything, use the web page or omoide erase --all."


def acknowledgement(messages: int, facts: int, japanese: bool) -> str:
    if not messages and not facts:
        return (
            "該当する記憶が見つからなかったので、何も変えていません。"
            if japanese
            else "I found nothing like that in my memory, so nothing has changed."
        )
    if japanese:
        count = f"メッセージ{messages}件と事実{facts}件"
        return f"忘れました。{count}を非表示にしました。あとで復元も完全な消去もできます。"
    count = f"{messages} message{'s' * (messages != 1)} and {facts} fact{'s' * (facts != 1)}"
    return f"Done. I have hidden {count}. You can restore them, or erase them for good."
