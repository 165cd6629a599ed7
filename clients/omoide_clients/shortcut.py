"""Two shortcuts. Siri's: dictate, ask, speak, and again until a stop word or silence. The share sheet's: ask
about a photo or a document.

Apple does not document this format. The keys follow exported shortcuts, and have not met a device.
"""

import plistlib
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from uuid import uuid4

MAX_EXCHANGES = 100  # Shortcuts has no endless loop
_MAX_REPEATS = 8  # of a request whose answer is pending: about a minute
_HAS_A_VALUE, _HAS_NO_VALUE = 100, 101
_TRUE = "^(?:true|yes|1|はい)$"  # Shortcuts turns a JSON flag into any of these
_DOCUMENT_ENDINGS = "^(?:pdf|txt|md|csv|tsv|json|log)$"
_IN_SHARE_SHEET = {
    "WFWorkflowTypes": ["ActionExtension"],
    "WFWorkflowInputContentItemClasses": [
        "WFImageContentItem",
        "WFPDFContentItem",
        "WFGenericFileContentItem",
    ],
    "WFWorkflowHasShortcutInputVariables": True,
}
_Output = dict[str, str]


@dataclass(frozen=True)
class _Wording:
    locale: str
    stop_words: str
    key_question: str
    nothing_to_say: str
    there_is_more: str
    what_about_it: str


_WORDINGS = {
    "en": _Wording(
        "en-US",
        r"stop|(?:good|bye)?\W?bye|that\W?s all",
        "Paste your omoide key.",
        "I got no answer that I can read aloud.",
        'There is more. Say "go on" to hear it.',
        "Ask about it, or leave this empty to have it kept.",
    ),
    "ja": _Wording(
        "ja-JP",
        "ストップ|終わり|おわり|終了|おしまい|さよう?なら|バイバイ|stop",
        "omoide のキーを貼り付けてください。",
        "読み上げられる返事がありませんでした。",
        "続きがあります。聞くには「続けて」と言ってください。",
        "質問をどうぞ。空欄のままでも記憶します。",
    ),
}


def write_shortcut(path: Path, url: str, language: Literal["en", "ja"], persona: str) -> bool:
    """Write Siri's for the API at `url`, and return whether it is signed, as an iPhone demands."""
    wording = _WORDINGS[language]
    return _write(path, _workflow(_conversation(url, wording, persona), wording))


def write_share_shortcut(path: Path, url: str, language: Literal["en", "ja"], persona: str) -> bool:
    wording = _WORDINGS[language]
    return _write(path, _workflow(_sharing(url, wording, persona), wording) | _IN_SHARE_SHEET)


def _write(path: Path, workflow: dict[str, Any]) -> bool:
    unsigned = plistlib.dumps(workflow, fmt=plistlib.FMT_BINARY)
    signed = _sign(unsigned)
    path.write_bytes(signed or unsigned)
    return signed is not None


def _sign(unsigned: bytes) -> bytes | None:
    """Return the shortcut signed, or None. Only macOS has the command. If it fails, it says why on stderr."""
    if not (command := shutil.which("shortcuts")):
        return None
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "unsigned.shortcut"), Path(folder, "signed.shortcut")
        source.write_bytes(unsigned)
        done = subprocess.run([command, "sign", "-m", "people-who-know-me", "-i", source, "-o", result])
        return result.read_bytes() if done.returncode == 0 and result.exists() else None


def _workflow(script: "_Script", wording: _Wording) -> dict[str, Any]:
    question = {"ActionIndex": 0, "Category": "Parameter", "ParameterKey": "WFTextActionText"}
    return {
        "WFWorkflowActions": script.actions,
        "WFWorkflowImportQuestions": [question | {"Text": wording.key_question, "DefaultValue": ""}],
        "WFWorkflowIcon": {"WFWorkflowIconStartColor": 4282601983, "WFWorkflowIconGlyphNumber": 61440},
        "WFWorkflowTypes": [],
        "WFWorkflowClientVersion": "900",
        "WFWorkflowMinimumClientVersion": 900,
    }


def _begin() -> tuple["_Script", _Output, _Output]:
    """Return a new script, with the key and the time zone."""
    script = _Script()
    key = script.add("gettext", WFTextActionText="")  # the import question fills it in
    now = script.add("date", WFDateActionMode="Current Date")
    # In Unicode's date patterns, VV is the zone's IANA name.
    zone = script.add("format.date", WFDate=_text("", now), WFDateFormatStyle="Custom", WFDateFormat="VV")
    return script, key, zone


def _request(url: str, key: _Output, **fields: Any) -> dict[str, Any]:
    return {
        "WFURL": f"{url.rstrip('/')}/ask",
        "WFHTTPMethod": "POST",
        "WFHTTPHeaders": _dictionary(Authorization=_text("Bearer ", key)),
        "WFHTTPBodyType": "JSON",
        "WFJSONValues": _dictionary(**fields),
    }


def _sharing(url: str, wording: _Wording, persona: str) -> "_Script":
    script, key, zone = _begin()
    typed = script.add("ask", WFAskActionPrompt=wording.what_about_it, WFInputType="Text")
    fields = {"text": _text("", typed), "timezone": _text("", zone), "persona": _text(persona)}

    def send(file: _Output, name: dict[str, Any]) -> None:
        data = script.add(
            "base64encode", WFInput=_variable(file), WFEncodeMode="Encode", WFBase64LineBreakMode="None"
        )
        files = [_dictionary(name=name, data=_text("", data))]
        reply = script.add("downloadurl", **_request(url, key, **fields, files=files))
        values = _variable(script.add("detect.dictionary", WFInput=_variable(reply)))
        for field in ("answer", "error.message"):
            said = script.add(
                "getvalueforkey", WFInput=values, WFDictionaryKey=field, WFGetDictionaryValueType="Value"
            )
            with script.when(said, _HAS_A_VALUE):
                script.add("showresult", Text=_text("", said))

    with script.block("repeat.each", WFInput=_variable({"Type": "ExtensionInput"})):
        item = {"Type": "Variable", "VariableName": "Repeat Item"}
        ending = script.add(
            "properties.files", WFInput=_variable(item), WFContentItemPropertyName="File Extension"
        )
        is_document = script.match(ending, _DOCUMENT_ENDINGS)
        with script.when(is_document, _HAS_A_VALUE):
            send(item, _text("", script.add("getitemname", WFInput=_variable(item))))
        with script.when(is_document, _HAS_NO_VALUE):  # a photo may be HEIC, and says where it was taken
            small = script.add(
                "image.resize",
                WFImage=_variable(item),
                WFImageResizeKey="Longest Edge",
                WFImageResizeLength=2000,
            )
            jpeg = script.add(
                "image.convert",
                WFInput=_variable(small),
                WFImageFormat="JPEG",
                WFImageCompressionQuality=0.85,
                WFImagePreserveMetadata=False,
            )
            send(jpeg, _text("photo.jpg"))
    return script


def _conversation(url: str, wording: _Wording, persona: str) -> "_Script":
    script, key, zone = _begin()
    with script.block("repeat.count", WFRepeatCount=MAX_EXCHANGES):
        heard = script.add(
            "dictatetext", WFSpeechLanguage=wording.locale, WFDictateTextStopListening="After Pause"
        )
        with script.when(heard, _HAS_NO_VALUE):
            script.add("exit")
        stop = script.match(heard, rf"^\W*(?:{wording.stop_words})?\W*$")
        with script.when(stop, _HAS_A_VALUE):
            script.add("exit")
        moment = script.add("date", WFDateActionMode="Current Date")
        request_id = script.add(
            "format.date",
            WFDate=_text("", moment),
            WFDateFormatStyle="Custom",
            WFDateFormat="yyyyMMddHHmmssSSSZ",
        )
        request = _request(
            url,
            key,
            text=_text("", heard),
            timezone=_text("", zone),
            voice=_text("true"),
            persona=_text(persona),
            request_id=_text("", request_id),
        )
        _ask(script, request, wording, _MAX_REPEATS)
    return script


def _ask(script: "_Script", request: dict[str, Any], wording: _Wording, repeats: int) -> None:
    """Ask and speak, and again while the answer is pending. No loop can be left early, so these nest."""
    reply = script.add("downloadurl", **request)
    fields = _variable(script.add("detect.dictionary", WFInput=_variable(reply)))
    speech, more, pending = (  # an error has `speech` too
        script.add("getvalueforkey", WFInput=fields, WFDictionaryKey=name, WFGetDictionaryValueType="Value")
        for name in ("speech", "more", "pending")
    )
    with script.when(speech, _HAS_A_VALUE):
        script.speak(_text("", speech), wording.locale)
    with script.when(speech, _HAS_NO_VALUE):
        script.speak(_text(wording.nothing_to_say), wording.locale)
    with script.when(script.match(more, _TRUE), _HAS_A_VALUE):
        script.speak(_text(wording.there_is_more), wording.locale)
    with script.when(script.match(pending, _TRUE), _HAS_A_VALUE):
        if repeats:
            _ask(script, request, wording, repeats - 1)
        else:
            script.speak(_text(wording.there_is_more), wording.locale)


class _Script:
    def __init__(self) -> None:
        self.actions: list[dict[str, Any]] = []

    def add(self, action: str, **parameters: Any) -> _Output:
        id = str(uuid4()).upper()
        self.actions.append(
            {
                "WFWorkflowActionIdentifier": f"is.workflow.actions.{action}",
                "WFWorkflowActionParameters": {"UUID": id, **parameters},
            }
        )
        return {"Type": "ActionOutput", "OutputUUID": id, "OutputName": action}

    def speak(self, words: dict[str, Any], locale: str) -> None:
        self.add("speaktext", WFText=words, WFSpeakTextWait=True, WFSpeakTextLanguage=locale)

    def match(self, output: _Output, pattern: str) -> _Output:
        return self.add(
            "text.match", text=_text("", output), WFMatchTextPattern=pattern, WFMatchTextCaseSensitive=False
        )

    @contextmanager
    def block(self, action: str, **parameters: Any) -> Iterator[None]:
        group = str(uuid4()).upper()
        self.add(action, GroupingIdentifier=group, WFControlFlowMode=0, **parameters)
        yield
        self.add(action, GroupingIdentifier=group, WFControlFlowMode=2)

    def when(self, output: _Output, condition: int) -> AbstractContextManager[None]:
        subject = {"Type": "Variable", "Variable": _variable(output)}
        return self.block("conditional", WFInput=subject, WFCondition=condition)


def _variable(output: _Output) -> dict[str, Any]:
    return {"WFSerializationType": "WFTextTokenAttachment", "Value": output}


def _text(words: str, then: _Output | None = None) -> dict[str, Any]:
    slots = {f"{{{len(words.encode('utf-16-le')) // 2}, 1}}": then} if then else {}
    value = {"string": words + "\ufffc" * len(slots), "attachmentsByRange": slots}
    return {"WFSerializationType": "WFTextTokenString", "Value": value}


def _item(value: dict[str, Any] | list[dict[str, Any]]) -> dict[str, Any]:
    """Return a field's type and value, given a text or a list of dictionaries."""
    if isinstance(value, dict):
        return {"WFItemType": 0, "WFValue": value}
    wrapped = ({"WFSerializationType": "WFDictionaryFieldValue", "Value": each} for each in value)
    items = [{"WFItemType": 1, "WFValue": each} for each in wrapped]
    return {"WFItemType": 2, "WFValue": {"WFSerializationType": "WFArrayParameterState", "Value": items}}


def _dictionary(**values: dict[str, Any] | list[dict[str, Any]]) -> dict[str, Any]:
    items = [{"WFKey": _text(name), **_item(value)} for name, value in values.items()]
    return {"WFSerializationType": "WFDictionaryFieldValue", "Value": {"WFDictionaryFieldValueItems": items}}
