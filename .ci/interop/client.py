"""The official Python client lists, reads, approves an edit, declines one and cancels a call.

Usage: client.py REVISION WORKSPACE (URL | COMMAND...)
"""

import os
import sys
from pathlib import Path

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, ElicitRequestParams, ElicitResult


async def main(revision: str, workspace: str, server: str, *args: str) -> None:
    file = Path(workspace, "a.txt")
    file.write_text("one\n")
    forms: list[tuple[str, str]] = []
    answers = [ElicitResult(action="accept", content={"approve": True}), ElicitResult(action="decline")]

    async def show_form(_context: object, form: ElicitRequestParams) -> ElicitResult:
        forms.append((form.message, file.read_text()))
        return answers.pop(0)

    is_web = server.startswith(("http:", "https:"))
    if is_web:
        # A first call may have to compile its component.
        web = httpx2.AsyncClient(headers={"Authorization": f"Bearer {os.environ['TOKEN']}"}, timeout=300)
        transport = streamable_http_client(server, http_client=web)
    else:
        transport = StdioServerParameters(command=server, args=list(args), env=dict(os.environ))
    mode = "auto" if revision == "2026-07-28" else "legacy"

    async with Client(transport, mode=mode, elicitation_callback=show_form) as client:

        async def text(tool: str, **arguments: str) -> str:
            return (await client.call_tool(tool, arguments)).content[0].text

        async def edit(old: str, new: str) -> CallToolResult:
            edits = [{"oldText": old, "newText": new}]
            return await client.call_tool("edit_file", {"path": "a.txt", "edits": edits})

        assert client.protocol_version == revision
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools["read_file"].annotations.read_only_hint
        assert await text("read_file", path="a.txt") == "one\n"

        assert not (await edit("one", "two")).is_error
        [(message, while_asking)] = forms
        assert "+two" in message.splitlines()
        assert (while_asking, file.read_text()) == ("one\n", "two\n")

        assert (await edit("two", "three")).meta["toolcell/refusal"] == "unapproved"
        assert (len(forms), file.read_text()) == (2, "two\n")

        # Commands take turns, so the second sees the first one's write unless that was stopped.
        assert await text("run_command", cmd="echo ready") == "ready\n"
        with anyio.move_on_after(0.5) as scope:
            await text("run_command", cmd="sleep 15; echo late > a.txt")
        assert scope.cancelled_caught
        assert await text("run_command", cmd="cat a.txt") == "two\n"

    print(f"ok: Python, {revision}, {server.split(':')[0] if is_web else 'stdio'}")


anyio.run(main, *sys.argv[1:])
