"""Hearing "forget that". Code decides this, not a model, so that the reply is always true."""

import re

from omoide.base.text import plain

_LONGEST = 200
EVERYTHING = "*"
_SAID = r"i(?:'ve| have)? (?:just )?(?:said|told you|mentioned|gave you|asked)"
_THAT = (
    r"(?:about )?(?:(?:that|this)(?: one| part| bit)?|it|all (?:of )?that"
    r"|(?:that|the|my) (?:last|previous) (?:one|part|bit|thing|message|question|answer)"
    rf"|(?:that |what |everything )?{_SAID}(?: that| this| it| anything)?)"
)
_ALL = rf"(?:about )?(?:me|everything|it all|all)(?: {_SAID}| you know)?(?: about me)?"
_ABOUT = rf"(?:(?:what|everything|anything|all) (?:{_SAID}|you know) )?about |that "
# "Forget the diet and give me a recipe" goes on to something else, and so is for the model.
_TOPIC = r"(?!me )(?:(?! (?:and|but|then|so) (?!my |our |the )).| (?=and \w+$))+?"
_FILLER = (
    r"ok|okay|oh|oops|no|u[mh]+|hm+|well|so|actually|wait|sorry|hey|and|then|now|please|just|never ?mind"
    r"|thanks|thank you|for me|for good|right now|completely|would you|if you can"
    r"|(?:あっ?|あの[うー]?|えー?っ?と|ごめん(?:なさい|ね)?|す[みい]ません|やっぱり?|いや|もう|ちょっと"
    r"|お願い(?:します)?|ありがとう?|よろしく)"
)
_ENGLISH = (
    rf"(?:(?:{_FILLER}) ){{0,4}}"
    r"(?:(?:can|could|would) you (?:please |just )?|i(?: want| need|'d like) you to "
    r"|you can (?=forget (?:that|it)))?"
    r"(?:forget|(?:delete|erase|remove|wipe)(?=.* from your memory)) (?!.* for (?:now|today|a ))"
    rf"(?:(?!everything i just)(?P<all>{_ALL})|{_THAT}"
    rf"|(?:{_ABOUT})?(?P<topic>{_TOPIC})(?: (?:that )?{_SAID}(?: about)?)?)"
    rf"(?: from your memory)?(?: (?:{_FILLER})){{0,3}}"
)
_JUST_NOW = "(?:今|いま|さっき|[こそあ]の)の?(?:言った|話した|教えた)?"
_JAPANESE = (
    # These wish it of someone else, or leave a thing behind.
    "(?!.*に(?:.*て(?:ほしい|欲しい)|忘れ)|.*が.*てくれ)"
    rf"(?:(?!あの[^うー])(?:{_FILLER})(?![ぁ-ん]{{1,3}}(?:のこと|[はを])) ?){{0,3}}"
    r"(?:(?P<all>(?:私のこと|今までのこと)?[はを]?(?:全部|すべて|全て|何もかも)|私のこと)"
    rf"|(?:それ|これ|{_JUST_NOW})(?:こと|の|やつ|話|件|発言|質問)?"
    r"|(?:さっきの|今の|(?:今|さっき)(?:言った|話した|教えた))?(?P<topic>.+?)"
    r"(?:のこと|の話|の件|について|って言ったこと|ということ|という話|こと)?)??"
    r"[はを ]{0,2}(?(all)|(?:もう|やっぱり?)?(?:(?<=[はをのれと話])全部)?)"
    r"(?:(?:忘|わす)れ(?:て|といて)|記憶から(?:消|削除)して)"
    r"(?:おいて)?(?:ください|下さい|くれ(?:る|ない|ますか?|ませんか)?|もらえ(?:る|ない|ますか?|ませんか)"
    r"|も?いい(?:です|よ)|ほしい|欲しい|ちょうだい)?[ねよ]?"
)
# What people add to the request to explain it.
_REMARK = (
    r"(?:(?:it|that|this)(?: was|'s| is)|i(?: was|'m| am))? ?(?:just |only )?(?:an? |my )?"
    r"(?:joke|joking|kidding|secret|private|mistake|bad|wrong|typo|test|not true|lie)"
    r"|i (?:didn't mean|shouldn't have).*|.{0,10}(?:冗談|秘密|内緒|間違[いえ]|嘘|うそ)[ぁ-ん]{0,6}"
)
HINT = re.compile("forget|memory|delete|erase|忘れ|わすれ|記憶")


def topics_to_forget(text: str) -> list[str] | None:
    """Return what to forget: topics, [EVERYTHING], [] for the last exchange, or None if nothing is asked."""
    if len(text) > _LONGEST or not HINT.search(said := plain(text)):  # spares a cold start the compiling
        return None
    said = re.sub("(?<=[はを])、 ?", "", said)
    clauses = [
        clause.strip()
        for clause in re.split(r"[;!?。、…]|(?<!\b[dm]r)(?<!\b[ms][st])[,.](?!\w)| [-–—] ", said)
    ]
    clauses = [c for c in clauses if not re.fullmatch(f"(?:(?:{_FILLER}) ?){{0,4}}", c)]
    asked = [found for c in clauses if (found := re.fullmatch(_ENGLISH, c) or re.fullmatch(_JAPANESE, c))]
    if len(asked) != 1 or not all(re.fullmatch(_REMARK, c) for c in clauses if c != asked[0].string):
        return None
    topic = EVERYTHING if asked[0]["all"] else asked[0]["topic"]
    if not topic:
        return []
    if topic != EVERYTHING and re.fullmatch("(?:(?!は|こと|の話|の件|について).)*忘れて", asked[0].string):
        return None  # 財布忘れて… tells of a mishap
    return [topic] if re.search(r"\b(?:i|we|is|was)\b", topic) else topic.split(" and ")
