/** Checks that calls type-check, and reach a server unchanged, from Rust, from Node and from the sandbox. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { TestContext } from 'node:test';
import { succeed } from './process.js';
import { runInSandbox } from './run.js';
import { runRust } from './rust.js';
import { serveMcp } from './scripted.js';
import { generateSdk } from './toolbind.js';
import { runScript, typecheck } from './typescript.js';

export type EchoCall = [tool: string, input: object];

/** Generates from a server that has these tools, makes the calls in each runtime, and gives the SDK folder. */
export async function assertCallsArrive(t: TestContext, tools: object[], calls: EchoCall[]): Promise<string> {
  const received: unknown[] = [];
  const url = await serveMcp(t, {
    'tools/list': () => ({ tools }),
    'tools/call': ({ name, arguments: input }) => {
      received.push([name, input]);
      return { content: [] };
    },
  });
  const sdk = await generateSdk(['--name', 'echo', '--url', url]);
  const read = (file: string) => fs.readFileSync(path.join(sdk, file), 'utf8');
  const functions = new Map<string, string>();
  for (const { name, function: own } of JSON.parse(read('rust/echo/src/manifest.json')).tools) functions.set(name, own);
  const lock = JSON.parse(read('toolbind.lock')).servers.echo;
  const inputOf = (tool: string) => lock.names?.[lock.tools[tool].input] ?? lock.tools[tool].input;
  const methods = [...read('rust/echo/src/lib.rs').matchAll(/^ {4}pub fn (\w+)\(\s*&self,\s*input: (\w+)/gm)];
  const methodOf = (tool: string) => methods.find(([, , input]) => input === inputOf(tool))?.[1];

  // In a literal, only a computed `__proto__` makes a property.
  const literal = (input: object) => JSON.stringify(input).replace(/([{,])"__proto__":/g, '$1["__proto__"]:');
  const script = `import * as echo from './servers/echo/index.js';
    ${calls.map(([tool, input]) => `await echo.${functions.get(tool)}(${literal(input)});`).join('\n')}`;
  const program = `use echo_mcp::runtime::serde_json::from_str;
    #[tokio::main]
    async fn main() -> Result<(), Box<dyn std::error::Error>> {
        let (echo, inputs) = (echo_mcp::Client::new()?, std::io::read_to_string(std::io::stdin())?);
        let mut inputs = inputs.lines();
        ${calls.map(([tool]) => `echo.${methodOf(tool)}(from_str(inputs.next().unwrap())?).await?;`).join('\n')}
        Ok(())
    }`;
  const inputs = calls.map(([, input]) => JSON.stringify(input)).join('\n');

  const runtimes = {
    Node: () => runScript(sdk, script),
    'the sandbox': () => runInSandbox(script, ['--sdk', sdk]),
    Rust: () => runRust(sdk, ['echo'], program, { input: inputs }),
  };
  for (const [name, run] of Object.entries(runtimes)) {
    await t.test(`from ${name}`, async () => {
      received.length = 0;
      await succeed(run());
      assert.deepEqual(received, calls);
    });
  }
  await t.test('under strict tsc', async () => void (await succeed(typecheck(sdk))));
  return sdk;
}
