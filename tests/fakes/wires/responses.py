"""OpenAI's Responses API, at OpenAI and at Azure."""

from tests.fakes.wires.chat import ERRORS, OpenAIChat
from tests.fakes.wires.streams import event, pieces
from tests.fakes.wires.wire import Wire, chat_body, signature, text_of


class Responses(Wire):
    provider = "openai"
    model = "gpt-6.1-sol"
    base_path = "/v1"
    error = OpenAIChat.error

    def read(self, path, sent):
        assert path.endswith("/responses"), path
        system, messages = sent.get("instructions") or "", []
        for item in sent["input"]:
            if item.get("role") in ("system", "developer"):
                system += text_of(item["content"])
            elif item.get("role") == "user":
                messages.append({"role": "user", "content": text_of(item["content"])})
            elif item.get("type") == "function_call_output":
                messages.append({"role": "tool", "content": text_of(item["output"])})
            else:  # a reply is a run of items
                if messages[-1]["role"] != "assistant":
                    messages.append({"role": "assistant", "content": "", "tool_calls": []})
                if item.get("type") == "function_call":
                    function = {"name": item["name"], "arguments": item["arguments"]}
                    messages[-1]["tool_calls"].append({"function": function})
                elif item.get("role") == "assistant":
                    messages[-1]["content"] += text_of(item["content"])
        tools = [(tool["name"], tool["description"], tool["parameters"]) for tool in sent.get("tools", ())]
        body = chat_body(sent["model"], sent.get("max_output_tokens"), tools, system, messages)
        return body, sent.get("reasoning", {}).get("effort")

    def objection(self, request):
        for item in request.sent["input"]:
            is_bare = item.get("encrypted_content") != signature(item.get("id"))
            if item.get("type") == "reasoning" and is_bare and request.sent.get("store") is False:
                return f"Item '{item.get('id')}' not found. Items are not persisted when `store` is false."

    def events(self, request, reply):
        response = {"id": f"resp_{request.round}", "object": "response", "created_at": 1}
        response |= {"model": request.model, "output": [], "status": "in_progress"}
        yield _event("created", response=response)
        items = list(self._items(request, reply))
        for index, item in enumerate(items):
            yield from _item_events(index, item)
        usage = {
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": reply.reasoning_tokens},
        }
        response |= {"output": items, "usage": usage, "status": "completed"}
        if reply.ending == "length":
            response |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        yield _event(response["status"], response=response)

    def _items(self, request, reply):
        if reply.reasoning_tokens:
            item = {"type": "reasoning", "id": f"rs_{request.round}", "summary": []}
            if "reasoning.encrypted_content" in request.sent.get("include", ()):
                item["encrypted_content"] = signature(item["id"])
            yield item
        if reply.text:
            part = {"type": "output_text", "text": reply.text, "annotations": []}
            if reply.ending == "refusal":
                part = {"type": "refusal", "refusal": reply.text}
            yield {"type": "message", "id": f"msg_{request.round}", "role": "assistant", "content": [part]}
        for call in reply.calls:
            yield call | {"type": "function_call", "id": f"fc_{call['id']}", "call_id": call["id"]}

    def error_event(self, failure):
        response = {"id": "resp_0", "object": "response", "created_at": 1, "model": self.model, "output": []}
        error = {"code": ERRORS[failure.kind][1], "message": failure.message}
        failed = _event("failed", response=response | {"status": "failed", "error": error})
        return _event("created", response=response | {"status": "in_progress"}) + failed


class Azure(Responses):
    """A deployment whose name holds `plain` is of a model that does not reason."""

    provider = "azure"
    model = "our-deployment"
    base_path = "/openai/v1"

    def objection(self, request):
        if "plain" in request.model and (request.effort or request.sent.get("include")):
            return "Encrypted content is not supported with this model."
        return super().objection(request)


def _event(kind, **fields):
    return event({"type": f"response.{kind}", "sequence_number": 0, **fields}, f"response.{kind}")


def _item_events(index, item):
    place = {"item_id": item["id"], "output_index": index}
    if item["type"] == "function_call":
        yield _event("output_item.added", output_index=index, item=item | {"arguments": ""})
        for piece in pieces(item["arguments"]):
            yield _event("function_call_arguments.delta", delta=piece, **place)
    elif item["type"] == "message":
        yield _event("output_item.added", output_index=index, item=item | {"content": []})
        (part,) = item["content"]
        for piece in pieces(part.get("text") or part["refusal"]):
            yield _event(f"{part['type']}.delta", delta=piece, content_index=0, logprobs=[], **place)
    else:
        yield _event("output_item.added", output_index=index, item=item | {"encrypted_content": None})
    yield _event("output_item.done", output_index=index, item=item)
