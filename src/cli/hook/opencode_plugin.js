// Written by `cheap-eyes hook install`, and deleted by `cheap-eyes hook remove`.
// It replaces shell output that OpenCode truncated with a masked triage of all of it.

import { execFile } from "node:child_process";

const PROGRAM = "cheap-eyes";
const TIMEOUT_MS = 30_000;

/**
 * @param {object} event
 * @returns {Promise<string>}
 */
function runHook(event) {
  return new Promise((resolve, reject) => {
    const options = { timeout: TIMEOUT_MS, windowsHide: true };
    const child = execFile(PROGRAM, ["hook"], options, (error, stdout) => (error ? reject(error) : resolve(stdout)));
    child.stdin?.on("error", reject).end(JSON.stringify(event));
  });
}

export const CheapEyes = async () => ({
  /**
   * @param {{ tool: string }} call
   * @param {{ output: string, metadata?: { truncated?: boolean, outputPath?: string, exit?: number | null } }} result
   */
  "tool.execute.after": async (call, result) => {
    if (call.tool !== "bash" || !result?.metadata?.truncated) return;
    const { outputPath, exit } = result.metadata;
    const event = { hook_event_name: "tool.execute.after", tool_name: call.tool, tool_response: { outputPath, exit } };
    try {
      result.output = JSON.parse(await runHook(event)).output ?? result.output;
    } catch {
      // After any error the output stays as it was.
    }
  },
});
