"""How to run each agent client offline against a scripted model, and where its requests hold the tool results."""

import json
import platform
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path

from scripted_model import (
    Encoder,
    Json,
    ToolCall,
    encode_anthropic,
    encode_chat_completions,
    encode_gemini,
    encode_responses,
)

ARCHITECTURE = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]


def write_json(path: Path, value: Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


class AgentClient(ABC):
    """`modules` is the `node_modules` directory that holds the clients."""

    name: str
    encode: Encoder
    mcp_prefix = ""
    mcp_namespace: str | None = None
    shell_tool: str

    def __init__(self, modules: Path, home: Path, project: Path) -> None:
        self.modules = modules
        self.home = home
        self.project = project

    def call_mcp(self, tool: str, **arguments: object) -> ToolCall:
        return ToolCall(self.mcp_prefix + tool, arguments, self.mcp_namespace)

    def call_shell(self, command: str) -> ToolCall:
        return ToolCall(self.shell_tool, {"command": command, "description": "Run the build"})

    @abstractmethod
    def configure(self, base_url: str) -> dict[str, str]:
        """Writes the settings that select the scripted model, and returns the environment variables that do."""

    @abstractmethod
    def build_command(self, added_directory: Path) -> list[str | Path]:
        """Returns the command for one non-interactive run, with `added_directory` in its workspace where possible."""

    @abstractmethod
    def list_tool_results(self, request: Json) -> list[str]:
        """Returns the text of each tool result in `request`."""


def join_text(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)


class ClaudeCode(AgentClient):
    name = "claude-code"
    encode = staticmethod(encode_anthropic)
    mcp_prefix = "mcp__cheap-eyes__"
    shell_tool = "Bash"

    def configure(self, base_url: str) -> dict[str, str]:
        write_json(self.project / ".claude/settings.json", {"permissions": {"deny": ["Read(./private/**)"]}})
        switches = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"]
        return {"ANTHROPIC_BASE_URL": base_url, "ANTHROPIC_API_KEY": "dummy", **dict.fromkeys(switches, "1")}

    def build_command(self, added_directory: Path) -> list[str | Path]:
        program = self.modules / f"@anthropic-ai/claude-code-linux-{ARCHITECTURE}/claude"
        return [program, "-p", "go", "--add-dir", added_directory, "--allowedTools", "mcp__cheap-eyes", "Bash"]

    def list_tool_results(self, request: Json) -> list[str]:
        contents = [message["content"] for message in request["messages"] if isinstance(message["content"], list)]
        return [
            join_text(block["content"]) for blocks in contents for block in blocks if block["type"] == "tool_result"
        ]


class Codex(AgentClient):
    name = "codex"
    encode = staticmethod(encode_responses)
    mcp_namespace = "mcp__cheap_eyes"

    def configure(self, base_url: str) -> dict[str, str]:
        (self.home / ".codex").mkdir()
        (self.home / ".codex/config.toml").write_text(
            'model = "gpt-5.5"\nmodel_provider = "mock"\ncheck_for_update_on_startup = false\n'
            "[analytics]\nenabled = false\n[feedback]\nenabled = false\n"
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{base_url}/v1"\n'
            'env_key = "MOCK_KEY"\nwire_api = "responses"\n'
        )
        return {"MOCK_KEY": "dummy"}

    def build_command(self, added_directory: Path) -> list[str | Path]:
        # Codex does not wait for an optional server, which may start late on a busy machine.
        options = ["--skip-git-repo-check", "-c", "mcp_servers.cheap-eyes.required=true"]
        return ["node", self.modules / "@openai/codex/bin/codex.js", "exec", *options, "go"]

    def list_tool_results(self, request: Json) -> list[str]:
        return [join_text(item["output"]) for item in request["input"] if item.get("type") == "function_call_output"]


class GeminiCli(AgentClient):
    name = "gemini-cli"
    encode = staticmethod(encode_gemini)
    mcp_prefix = "mcp_cheap-eyes_"
    shell_tool = "run_shell_command"

    def call_mcp(self, tool: str, **arguments: object) -> ToolCall:
        return super().call_mcp(tool, **arguments, wait_for_previous=True)

    def configure(self, base_url: str) -> dict[str, str]:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        write_json(self.home / ".gemini/settings.json", settings)
        write_json(self.home / ".gemini/trustedFolders.json", {str(self.project.parent): "TRUST_FOLDER"})
        return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": base_url, "GEMINI_CLI_NO_RELAUNCH": "true"}

    def build_command(self, added_directory: Path) -> list[str | Path]:
        tools = f"{self.mcp_prefix}eyes_run,{self.mcp_prefix}eyes_result,{self.shell_tool}"
        options: list[str | Path] = ["--allowed-tools", tools, "--include-directories", added_directory]
        return [self.modules / ".bin/gemini", "-m", "gemini-2.5-flash", *options, "-p", "go"]

    def list_tool_results(self, request: Json) -> list[str]:
        parts = [part for content in request["contents"] for part in content["parts"] if "functionResponse" in part]
        return ["\n".join(map(str, part["functionResponse"]["response"].values())) for part in parts]


class OpenCode(AgentClient):
    name = "opencode"
    encode = staticmethod(encode_chat_completions)
    mcp_prefix = "cheap-eyes_"
    shell_tool = "bash"

    def configure(self, base_url: str) -> dict[str, str]:
        options = {"baseURL": f"{base_url}/v1", "apiKey": "dummy"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
        settings = {"autoupdate": False, "share": "disabled", "model": "mock/m", "provider": {"mock": provider}}
        write_json(self.home / ".config/opencode/opencode.json", settings)
        # Outside a repository, OpenCode takes `/` as the project.
        subprocess.run(["git", "init", "--quiet", self.project], check=True)
        features = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE"]
        # With a plugin, OpenCode tries to install its type definitions, and would retry for a minute.
        return {"npm_config_offline": "true", **{f"OPENCODE_DISABLE_{feature}": "1" for feature in features}}

    def build_command(self, added_directory: Path) -> list[str | Path]:
        return [self.modules / f"opencode-linux-{ARCHITECTURE}/bin/opencode", "run", "go"]

    def list_tool_results(self, request: Json) -> list[str]:
        return [join_text(message["content"]) for message in request["messages"] if message["role"] == "tool"]


CLIENTS = {client.name: client for client in (ClaudeCode, Codex, GeminiCli, OpenCode)}
