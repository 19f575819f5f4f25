"""`make real-model`: Linepin against a real llama.cpp server and a real model, on loopback. Not part of CI.

It runs `linepin doctor` and `linepin review`, then a conversation whose second request holds a tool's result.
It fails where Linepin and the server do not understand each other. A model that is too weak to find the
defects does not fail it: what the model found is printed.

It needs two things:

- `llama-server` on PATH. It is part of llama.cpp, which conda-forge and Homebrew both have under that name.
- A model that calls tools, as a GGUF file. For a small one, run this in a checkout of llama.cpp:

      pip install -r requirements.txt
      hf download ibm-granite/granite-4.0-350m --local-dir granite
      python convert_hf_to_gguf.py granite --outtype q8_0 --outfile granite.gguf

Then run `make real-model GGUF=path/to/granite.gguf`. The server reads its own `LLAMA_ARG_*` variables,
such as `LLAMA_ARG_THREADS`.
"""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import httpx

from bot.cli.exit_codes import CHECK_FAILED, DONE, FINDINGS, INCOMPLETE
from bot.settings.engine import Settings
from bot.settings.models import connect_models
from reviewers.llm.model import ModelRequest, Prompt, ToolSpec
from tests.process import LINEPIN, clean_environment, free_port, wait_for
from tests.repos import Checkout

CONTEXT_TOKENS = 16_384
START_SECONDS = 300
REVIEW_SECONDS = 1800  # a model on a CPU is slow

SERVER_ERROR = re.compile(r"the model (answered (\d|with an error)|call failed|could not be)|cut the prompt")

SOUND = "def mean(v):\n    return sum(v) / len(v)\n"
FLAWED = "def mean(v):\n    return sum(v) / (len(v) - 1)\n"

READ_FILE = ToolSpec(
    "read_file",
    "Read a file.",
    {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
)


def main():
    gguf = find_model()
    with tempfile.TemporaryDirectory(prefix="linepin-real-model-") as name:
        folder = Path(name)
        with llama_server(gguf, log=folder / "server.log") as url:
            use_only(f"compatible:{gguf.stem}", url, data_dir=folder / "data")
            run_doctor(folder)
            run_review(Checkout(folder / "checkout"))
            asyncio.run(send_tool_result())
    print("\nThe server accepted and answered all three.")


def find_model():
    """Return the GGUF file, or exit with everything that is missing."""
    gguf = Path(os.environ.get("GGUF", "")).expanduser()
    missing = []
    if not shutil.which("llama-server"):
        missing.append("`llama-server` is not on PATH.")
    if not gguf.is_file():
        missing.append("GGUF does not name a file: run `make real-model GGUF=path/to/model.gguf`.")
    if missing:
        sys.exit("\n".join([*missing, "The top of tests/real_model.py says how to get both."]))
    return gguf


@contextmanager
def llama_server(gguf, log):
    """Serve the model for the length of the block, and yield its URL."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = ["llama-server", "--model", gguf, "--host", "127.0.0.1", "--port", str(port), "--jinja"]
    command += ["--ctx-size", str(CONTEXT_TOKENS), "--parallel", "1", "--temp", "0"]

    def is_up():
        if server.poll() is not None:
            sys.exit(f"llama-server stopped:\n{log.read_text()}")
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health", trust_env=False).is_success

    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            wait_for(is_up, START_SECONDS)
            yield f"{url}/v1"
        finally:
            server.kill()


def use_only(model, url, data_dir):
    """Replace the developer's own settings, App and keys by this one model."""
    for name in os.environ.keys() - clean_environment().keys():
        del os.environ[name]
    os.environ.update(
        LINEPIN_MODEL=model,
        LINEPIN_MODEL_URL=url,
        LINEPIN_CONTEXT_TOKENS=str(CONTEXT_TOKENS),
        LINEPIN_MAX_DURATION_SECS=str(REVIEW_SECONDS),
        LINEPIN_DATA_DIR=str(data_dir),
        no_proxy="127.0.0.1",
    )


def linepin(*arguments, folder, exit_codes):
    """Run a command, print its output, and return that."""
    print(f"\n$ linepin {' '.join(arguments)}", flush=True)
    done = subprocess.run([LINEPIN, *arguments], cwd=folder, capture_output=True, text=True)
    print(f"{done.stdout}{done.stderr}(exit status {done.returncode})", flush=True)
    require(done.returncode in exit_codes and "Traceback" not in done.stderr, "the command broke")
    require(not SERVER_ERROR.search(done.stdout), "the server did not take a request whole")
    return done.stdout


def run_doctor(folder):
    output = linepin("doctor", folder=folder, exit_codes=(DONE, CHECK_FAILED))
    require(re.search(r"^ok +cost ", output, re.MULTILINE), "no call of the doctor's was answered")


def run_review(checkout):
    checkout.commit({"stats.py": SOUND})
    checkout.write({"stats.py": FLAWED})
    output = linepin("review", folder=checkout.path, exit_codes=(DONE, FINDINGS, INCOMPLETE))
    require(re.search(r"\b[1-9]\d* calls?\b", output), "no call of the review's was answered")


async def send_tool_result():
    """Ask for a tool call outright, and return its result. In a review, a model need not make one."""
    print("\nA second round, with a tool's result", flush=True)
    question = Prompt("Call read_file on stats.py, then say what its function is called.")
    first = ModelRequest("You read code.", [question], [READ_FILE], input_tokens=100, max_output_tokens=4000)
    async with connect_models(Settings().model_specs()) as models:
        asked = await models.capable.reply(first)
        require(asked.calls, "the model called no tool")
        results = Prompt(results=tuple((call, FLAWED) for call in asked.calls))
        answered = await models.capable.reply(replace(first, turns=[question, asked, results]))

    for number, reply in enumerate((asked, answered), 1):
        content = [f"{call.name}({call.arguments})" for call in reply.calls] or [repr(reply.original.text)]
        print(f"Request {number}: {reply.usage.input_tokens} tokens read; the reply: {', '.join(content)}")
    require(answered.usage.input_tokens > asked.usage.input_tokens, "the server did not read the result")


def require(condition, complaint):
    if not condition:
        sys.exit(f"Failed: {complaint}.")


if __name__ == "__main__":
    main()
