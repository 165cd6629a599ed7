"""A chat as an app keeps it, and messages laid out like those of Open WebUI and LibreChat."""

from openai.lib.streaming.chat import ChatCompletionStreamState

TASK = "### Task:\nName this chat in a few words, as JSON.\n"
LIBRECHAT_PROMPT = "Provide a concise, 5-word-or-less title for the conversation, in title case."


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def tool(name):
    parameters = {"type": "object", "properties": {"city": {"type": "string"}}}
    return {
        "type": "function",
        "function": {"name": name, "description": "Does it.", "parameters": parameters},
    }


class Chat:
    """It sends all of its messages each time."""

    def __init__(self, client, messages=(), **options):
        self.client, self.messages, self.options = client, list(messages), {"model": "default", **options}

    def say(self, content):
        self.messages.append(user(content))
        return self.send()

    def again(self):
        self.messages.pop()
        return self.send()

    def edit(self, exchanges_back, content):
        del self.messages[-2 * exchanges_back :]
        return self.say(content)

    def return_results(self, result):
        calls = self.messages[-1]["tool_calls"]
        self.messages += [{"role": "tool", "tool_call_id": call["id"], "content": result} for call in calls]
        return self.send()

    def send(self):
        reply = self.client.chat.completions.create(messages=self.messages, **self.options)
        if self.options.get("stream"):
            state = ChatCompletionStreamState()
            for chunk in reply:
                state.handle_chunk(chunk)
            reply = state.current_completion_snapshot
        self.reply, [choice] = reply, reply.choices
        calls = [call.to_dict() for call in choice.message.tool_calls or ()]
        self.messages.append(assistant(choice.message.content) | ({"tool_calls": calls} if calls else {}))
        return choice


def open_webui_job(messages, after=""):
    lines = "\n".join(f"{each['role'].upper()}: {each['content']}" for each in messages)
    return f"{TASK}### Chat:\n<chat_history>\n{lines}\n</chat_history>{after}"


def librechat_title(question, answer="", prompt="Name this chat in five words."):
    return f"{prompt}\n\nConversation:\nUser: {question}\nAI: {answer}"


def with_retrieved(document, question):
    sources = f'<source id="1" name="a.txt">{document}</source>'
    return f"### Task:\nAnswer from these sources.\n\n<context>\n{sources}\n</context>\n\n{question}"


def conversations(app):
    """Return what the person said, by conversation."""
    found = {}
    for message in app.history():
        if message["role"] == "user":
            found.setdefault(message["conversation"], []).append(message["content"])
    return list(found.values())


def talk(model):
    """Return the last prompt's turns, without the system's."""
    return [text for role, text in model.turns if role != "system"]
