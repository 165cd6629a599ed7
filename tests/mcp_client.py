"""The official MCP client, for tests that are not asynchronous."""

import asyncio
import json
import queue

import httpx2
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client


class McpClient:
    def __init__(self, url, key, mode="auto"):
        self.url, self.mode = url, mode
        self.credentials = {"headers": {"Authorization": f"Bearer {key}"}}

    def run(self, action):
        """Connect, and return what `action(client)` comes to."""

        async def connected():
            async with (
                httpx2.AsyncClient(**self.credentials, timeout=60) as http,
                Client(streamable_http_client(self.url, http_client=http), mode=self.mode) as client,
            ):
                return await action(client)

        return asyncio.run(connected())

    def attempt(self, tool, **arguments):
        result = self.run(lambda client: client.call_tool(tool, arguments))
        return result.is_error, result.content[0].text

    def call(self, tool, **arguments):
        failed, text = self.attempt(tool, **arguments)
        assert not failed, text
        return json.loads(text)


class OAuthMcpClient(McpClient):
    """It has only the address. `to_open` gets each URL at which it wants the person to approve."""

    def __init__(self, url, name):
        super().__init__(url, "")
        self.to_open = queue.Queue()

        async def open_url(url):
            self.to_open.put(url)

        self.credentials = {"auth": BrowserAuth(name, open_url=open_url)}
