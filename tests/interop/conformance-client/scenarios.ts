/** What a user's program does in each of the suite's client scenarios. */
import assert from 'node:assert/strict';

interface Scenario {
  /**
   * Without this, the manifest comes from `toolbind generate`. A scenario that judges the first requests that it sees
   * has one by hand, or it would judge the generator's connection and not the runtime's.
   */
  manifest?: object;
  elicit?: object;
  roots?: string[];
  play(client): Promise<unknown>;
  /** The checks that the suite skips, by name, each with its reason. */
  skips?: Record<string, string>;
}

const NO_HANDSHAKE = '2026-07-28 has no such request';
const NOT_DECLARED = 'toolbind does not declare this optional capability';

export const SCENARIOS: Record<string, Scenario> = {
  initialize: { manifest: { protocolVersion: '2025-11-25' }, play: ({ call }) => call('anything') },
  tools_call: {
    play: async ({ call }) => assert.equal(await call('add_numbers', { a: 2, b: 3 }), 'The sum of 2 and 3 is 5'),
  },
  'elicitation-sep1034-client-defaults': {
    elicit: { action: 'accept', content: {} },
    play: async ({ call }) => assert.match(await call('test_client_elicitation_defaults'), /John Doe/),
  },
  'sse-retry': {
    manifest: { protocolVersion: '2025-11-25' },
    play: async ({ call }) => assert.match(await call('test_reconnection'), /completed successfully/),
  },
  'request-metadata': {
    manifest: {},
    roots: ['file:///project'],
    play: ({ call }) => call('anything'),
    skips: { ClientDeclaresSamplingCapability: NOT_DECLARED },
  },
  'sep-2322-client-request-state': {
    elicit: { action: 'accept', content: { confirmed: true } },
    async play({ call }) {
      const values = await Promise.all(
        ['echo_state', 'unrelated', 'no_state'].map((name) => call(`test_mrtr_${name}`)),
      );
      assert.deepEqual(values, ['echo-state-ok', 'unrelated-ok', 'no-state-ok']);
      assert.equal(await call('test_mrtr_no_result_type'), 'no-result-type-test-ok');
    },
  },
  'http-standard-headers': {
    // Header parameters make the runtime list the tools itself.
    manifest: { tools: [{ name: 'test_headers', headerParams: true }] },
    async play({ call, read, list, prompt }) {
      await call('test_headers');
      const [{ uri }] = await list('resources/list');
      await read(uri);
      const [{ name }] = await list('prompts/list');
      await prompt(name);
    },
    skips: {
      ClientMcpMethodHeader_initialize: NO_HANDSHAKE,
      ClientMcpMethodHeader_notifications_initialized: NO_HANDSHAKE,
    },
  },
  'http-custom-headers': {
    async play({ call, context }) {
      for (const { name, arguments: input } of context.toolCalls) await call(name, input);
    },
  },
  'http-invalid-tool-headers': {
    async play({ call, tools }) {
      const invalid = tools.filter(({ name }) => name !== 'valid_tool');
      assert.notEqual(invalid.length, 0);
      for (const { name } of invalid) await call(name, {}, 'protocol');
      await call('valid_tool', { region: 'north' });
    },
  },
  'json-schema-ref-no-deref': {
    // The server lists this tool, but has no `tools/call`.
    play: ({ call }) => call('lookup_user', { id: 'a', profile: {} }, 'protocol'),
  },
  'json-schema-2020-12-preservation': {
    play({ call, tools }) {
      const { inputSchema } = tools.find(({ name }) => name === 'json_schema_2020_12_tool');
      return call('json_schema_echo', { schema: inputSchema });
    },
  },
};
