"""The official SDK's MCP server with its own OAuth authorization server, on a loopback port in the test's process."""

import asyncio
import secrets
import socket
import threading
import time

import uvicorn
from conftest import eventually
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.auth import OAuthToken
from starlette.responses import JSONResponse, PlainTextResponse


class Provider:
    """Approves every login at once. It is strict: a refresh token works once, and using it revokes the access token."""

    def __init__(self):
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}
        self.issued = []
        self.lifetime = 3600
        self.denies = False
        self.refreshes = 0
        self.refresh_delay = 0

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        if self.denies:
            return construct_redirect_uri(str(params.redirect_uri), error="access_denied", state=params.state)
        code = secrets.token_urlsafe()
        fields = params.model_dump(exclude={"state"})
        self.codes[code] = AuthorizationCode(
            code=code, expires_at=time.time() + 300, client_id=client.client_id, **fields
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(self, client, authorization_code):
        return self.issue(authorization_code)

    async def load_refresh_token(self, client, refresh_token):
        return self.refresh.pop(refresh_token, None)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        self.refreshes += 1
        self.access.clear()
        await asyncio.sleep(self.refresh_delay)
        return self.issue(refresh_token)

    async def load_access_token(self, token):
        return self.access.get(token)

    def issue(self, grant):
        access, refresh = secrets.token_urlsafe(), secrets.token_urlsafe()
        fields = {"client_id": grant.client_id, "scopes": grant.scopes, "resource": grant.resource}
        self.access[access] = AccessToken(token=access, expires_at=int(time.time()) + self.lifetime + 1, **fields)
        self.refresh[refresh] = RefreshToken(token=refresh, **fields)
        self.issued += [access, refresh]
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=self.lifetime)

    def revoke_all(self):
        self.access.clear()
        self.refresh.clear()


class OAuthServer:
    """`resource_path` is the path of the URL by which the authorization server knows the MCP server."""

    def __init__(self, registration=True, resource_path="/mcp"):
        listener = socket.create_server(("127.0.0.1", 0))
        self.origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.url = self.origin + "/mcp"
        self.provider = Provider()
        # The path and the Authorization header of every request.
        self.requests = []
        # The paths that fail with a message that repeats the latest tokens.
        self.broken = set()
        settings = AuthSettings(
            issuer_url=self.origin,
            resource_server_url=self.origin + resource_path,
            validate_token_resource=True,
            required_scopes=["read"],
            client_registration_options=ClientRegistrationOptions(enabled=registration),
        )
        server = MCPServer("wiki", auth_server_provider=self.provider, auth=settings, log_level="ERROR")

        @server.tool()
        def add(a: int, b: int) -> int:
            return a + b

        @server.tool()
        def echo(fail: bool) -> str:
            text = f"you sent {get_access_token().token}, and hold {self.provider.issued[-1]}"
            if fail:
                raise ToolError(text)
            return text

        self.app = server.streamable_http_app()
        config = uvicorn.Config(self.handle, interface="asgi3", log_level="critical", timeout_graceful_shutdown=1)
        self.uvicorn = uvicorn.Server(config)
        self.thread = threading.Thread(target=self.uvicorn.run, args=([listener],), daemon=True)
        self.thread.start()
        eventually(lambda: self.uvicorn.started)

    async def handle(self, scope, receive, send):
        app = self.app
        if scope["type"] == "http":
            self.requests.append((scope["path"], dict(scope["headers"]).get(b"authorization")))
            text = "cannot use " + " ".join(self.provider.issued[-2:])
            if scope["path"] in self.broken:
                refusal = JSONResponse({"error": "temporarily_unavailable", "error_description": text}, 503)
                app = refusal if scope["path"] == "/token" else PlainTextResponse(text, 400)
        await app(scope, receive, send)

    def stop(self):
        self.uvicorn.should_exit = True
        self.thread.join()
