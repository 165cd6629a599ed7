"""Steps through a shortcut's actions, as the Shortcuts app is reported to. An unknown action fails."""

import base64
import json
import plistlib
import re
from collections import deque
from datetime import datetime
from zoneinfo import ZoneInfo

import requests

from tests.files.samples import JPEG


class IPhone:
    def __init__(self, path, pasted, zone="UTC"):
        """Import the shortcut, and answer its question."""
        workflow = plistlib.loads(path.read_bytes())
        self.zone, self.locales, self.while_speaking = zone, set(), lambda: None
        self._actions = [
            (
                a["WFWorkflowActionIdentifier"].removeprefix("is.workflow.actions."),
                a["WFWorkflowActionParameters"],
            )
            for a in workflow["WFWorkflowActions"]
        ]
        [question] = workflow["WFWorkflowImportQuestions"]
        self._actions[question["ActionIndex"]][1][question["ParameterKey"]] = pasted

    def talk(self, *utterances):
        """Run it, saying these and then nothing. Return what it spoke; `unheard` keeps what was not said."""
        self.unheard, self._spoken, self._outputs = deque(utterances), [], {}
        self._run(0, len(self._actions))
        return self._spoken

    def share(self, typed, *files):
        """Run it from the share sheet, on files given as (name, bytes). Return what it showed."""
        self._typed, self._shared = typed, files
        return self.talk()

    def _run(self, at, end):
        """Return False once the shortcut has stopped."""
        while at < end:
            name, parameters = self._actions[at]
            if name == "exit":
                return False
            given = {key: self._value(value) for key, value in parameters.items()}
            if group := given.get("GroupingIdentifier"):
                marks = [n for n, (_, p) in enumerate(self._actions) if p.get("GroupingIdentifier") == group]
                assert [self._actions[n][1]["WFControlFlowMode"] for n in marks] == [0, 2]
                if not all(self._run(at + 1, marks[1]) for _ in self._rounds(name, given)):
                    return False
                at = marks[1]
            else:
                self._outputs[given["UUID"]] = self._do(name, given)
            at += 1
        return True

    def _rounds(self, name, given):
        if name == "repeat.count":
            return range(given["WFRepeatCount"])
        if name == "repeat.each":
            return (self._outputs.update({"Repeat Item": item}) for item in given["WFInput"])
        assert name == "conditional"
        has_value = bool(self._value(given["WFInput"]["Variable"]))
        return range({100: has_value, 101: not has_value}[given["WFCondition"]])

    def _do(self, name, given):
        match name, given:
            case "gettext", {"WFTextActionText": text}:
                return text
            case "date", {"WFDateActionMode": "Current Date"}:
                return datetime.now(ZoneInfo(self.zone))
            case "format.date", {"WFDate": date, "WFDateFormatStyle": "Custom", "WFDateFormat": "VV"}:
                return self.zone if datetime.fromisoformat(date) else ""
            case "format.date", {"WFDate": date, "WFDateFormat": "yyyyMMddHHmmssSSSZ"}:
                now = datetime.fromisoformat(date)
                return f"{now:%Y%m%d%H%M%S}{now.microsecond // 1000:03}{now:%z}"
            case "dictatetext", {"WFSpeechLanguage": locale, "WFDictateTextStopListening": "After Pause"}:
                self.locales.add(locale)
                return self.unheard.popleft() if self.unheard else None
            case "text.match", {"text": text, "WFMatchTextPattern": pattern}:
                return re.findall(pattern, text, 0 if given.get("WFMatchTextCaseSensitive", True) else re.I)
            case "downloadurl", {"WFHTTPBodyType": "JSON", "WFHTTPMethod": method, "WFURL": url}:
                body, headers = given["WFJSONValues"], given["WFHTTPHeaders"]
                return requests.request(method, url, json=body, headers=headers, timeout=25).text  # no status
            case "detect.dictionary", {"WFInput": text}:
                return json.loads(text) if text.startswith("{") else {}
            case "getvalueforkey", {"WFInput": values, "WFGetDictionaryValueType": "Value"}:
                *path, last = given["WFDictionaryKey"].split(".")
                return (values.get(path[0], {}) if path else values).get(last)
            case "ask", {"WFInputType": "Text"}:
                return self._typed
            case "properties.files", {"WFInput": (name, _), "WFContentItemPropertyName": "File Extension"}:
                return name.rpartition(".")[2]
            case "getitemname", {"WFInput": (name, _)}:
                return name.rpartition(".")[0]
            case "image.resize", {"WFImage": file, "WFImageResizeKey": "Longest Edge"}:
                return file
            case "image.convert", {
                "WFInput": (name, _),
                "WFImageFormat": "JPEG",
                "WFImagePreserveMetadata": False,
            }:
                return name, JPEG
            case "base64encode", {
                "WFInput": (_, data),
                "WFEncodeMode": "Encode",
                "WFBase64LineBreakMode": "None",
            }:
                return base64.b64encode(data).decode()
            case "showresult", {"Text": text}:
                return self._spoken.append(text)
            case "speaktext", {"WFText": text, "WFSpeakTextWait": True, "WFSpeakTextLanguage": locale}:
                self.locales.add(locale)
                self.while_speaking()
                return self._spoken.append(text)
        raise AssertionError(f"Shortcuts would not know what to do with {name}: {given}")

    def _value(self, field):
        match field:
            case {"WFSerializationType": "WFTextTokenAttachment", "Value": {"OutputUUID": id}}:
                return self._outputs[id]
            case {"WFSerializationType": "WFTextTokenAttachment", "Value": {"VariableName": name}}:
                return self._outputs[name]
            case {"WFSerializationType": "WFTextTokenAttachment", "Value": {"Type": "ExtensionInput"}}:
                return self._shared
            case {"WFSerializationType": "WFArrayParameterState", "Value": items}:
                assert {item["WFItemType"] for item in items} == {1}
                return [self._value(item["WFValue"]["Value"]) for item in items]
            case {"WFSerializationType": "WFTextTokenString", "Value": value}:
                return self._text(value["string"].encode("utf-16-le"), value["attachmentsByRange"])
            case {"WFSerializationType": "WFDictionaryFieldValue", "Value": value}:
                items = value["WFDictionaryFieldValueItems"]
                assert {item["WFItemType"] for item in items} <= {0, 2}
                return {self._value(item["WFKey"]): self._value(item["WFValue"]) for item in items}
        return field

    def _text(self, units, attachments):
        slots = {2 * int(re.fullmatch(r"\{(\d+), 1\}", span)[1]): to for span, to in attachments.items()}
        for at in sorted(slots, reverse=True):
            assert units[at : at + 2].decode("utf-16-le") == "\ufffc"
            filled = str(self._outputs[slots[at]["OutputUUID"]] or "")
            units = units[:at] + filled.encode("utf-16-le") + units[at + 2 :]
        return units.decode("utf-16-le")
