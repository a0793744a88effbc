/**
 * How generated code gives the client its servers. The client starts with only their names, so a bundler can leave out
 * the manifest of each server that nothing uses.
 */
import type { McpClient } from './client.js';
import type { Manifest } from './manifest.js';

/** The factories for one server's tool functions. */
export function factories(client: McpClient, manifest: Manifest): Pick<McpClient, 'tool' | 'pagedTool'> {
  client.load(manifest);
  return client;
}

/**
 * One of the client's functions that may be given any server's name. Generated code marks this call as pure, so that a
 * bundle has every manifest only if the program uses such a function.
 */
export function withEveryServer<Name extends keyof McpClient>(
  client: McpClient,
  manifests: readonly Manifest[],
  name: Name,
): McpClient[Name] {
  for (const manifest of manifests) client.load(manifest);
  return client[name];
}
