"""Tests the MCP server with the official Python client, in both protocol revisions."""

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client
from mcp.extensions.skills.client import SkillsClientExtension
from openapi_spec_validator import validate as validate_openapi
from skills_ref import validate

pytestmark = pytest.mark.anyio
REVISIONS = {"legacy": "2025-11-25", "auto": "2026-07-28"}


def connect(command, mode):
    parameters = StdioServerParameters(command=command[0], args=command[1:])
    return Client(parameters, mode=mode, extensions=[SkillsClientExtension()])


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return result.content[0].text


@pytest.mark.parametrize("mode", REVISIONS)
async def test_an_agent_finds_loads_and_reads(server_command, mode):
    async with connect(server_command, mode) as client:
        assert client.protocol_version == REVISIONS[mode]
        assert "Plans how to cool glass." in (await client.list_tools()).tools[1].description
        assert "- 烧窑:" in await call(client, "search_skills", query="今天开窑", limit=1)
        assert "Cool a vase slowly." in await call(client, "load_skill", skill="annealing", arguments="a vase")
        text = await call(client, "read_skill_files", skill="annealing", paths=["references/曲线 1.md"])
        assert "Hold for an hour." in text
        prompt = await client.get_prompt("annealing", {"arguments": "a bowl"})
        assert "Cool a bowl slowly." in prompt.messages[0].content.text


@pytest.mark.parametrize("mode", REVISIONS)
async def test_every_served_skill_verifies_and_meets_the_standard(server_command, mode, tmp_path):
    async with connect(server_command, mode) as client:
        extension = client.extension(SkillsClientExtension)
        skills = {skill.frontmatter["name"]: skill for skill in (await extension.list_skills()).skills}
        assert list(skills) == ["annealing", "dated", "glaze-mixer", "shao-yao"]
        for name, skill in skills.items():
            # `read_file` checks the size, the digest and the frontmatter against the listing.
            (tmp_path / name).mkdir()
            (tmp_path / name / "SKILL.md").write_text((await extension.read_file(skill)).text, "utf-8")
            assert validate(tmp_path / name) == []
        assert (await extension.read_file(skills["annealing"], "assets/chart.png")).content.endswith(b"\x00\xff")
        assert (await extension.read_file(skills["annealing"], "references/曲线 1.md")).text.startswith("Hold")


@pytest.mark.parametrize("mode", REVISIONS)
async def test_an_agent_works_over_http(serve, library, mode):
    server = serve("--skills", str(library))
    async with (
        create_mcp_http_client(headers={"Authorization": f"Bearer {server.TOKEN}"}) as http,
        Client(streamable_http_client(server.url + "mcp", http_client=http), mode=mode) as client,
    ):
        assert client.protocol_version == REVISIONS[mode]
        assert "Cool a vase slowly." in await call(client, "load_skill", skill="annealing", arguments="a vase")


def test_the_api_describes_itself_in_valid_openapi(serve):
    validate_openapi(serve().ask("openapi.json"))


async def test_a_listener_hears_of_a_new_skill(server_command, library):
    async with connect(server_command, "auto") as client, client.listen(tools_list_changed=True) as events:
        (library / "SKILL.md").write_text("---\nname: rota\ndescription: Plans shifts.\n---\nAsk.\n")
        with anyio.fail_after(30):
            await anext(aiter(events))
        assert "Plans shifts." in (await client.list_tools()).tools[1].description
