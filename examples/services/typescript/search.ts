/** The service's logic: it searches the manual as the user who asks, and turns each kind of failure into a status. */
import { McpError } from '../../../generated/typescript/client.js';
import type * as docs from '../../../generated/typescript/servers/docs/index.js';

const MOST_TITLES = 20;

/** The tools that the service needs. The server's module, a handle and a fake all fit. */
export type Manual = Pick<typeof docs, 'searchDocs'>;

export interface Answer {
  status: number;
  body: { titles: string[] } | { error: string };
}

export async function search(manual: Manual, query: string, authorization: string | undefined): Promise<Answer> {
  if (!authorization) return { status: 401, body: { error: 'send an Authorization header' } };
  const titles: string[] = [];
  try {
    // The header gives each user a session of their own, which their later requests use again.
    for await (const hit of manual.searchDocs.items({ query }, { headers: { authorization } })) {
      if (titles.push(hit.title) === MOST_TITLES) break;
    }
  } catch (error) {
    if (!(error instanceof McpError)) throw error;
    return { status: statusOf(error), body: { error: error.kind } };
  }
  return { status: 200, body: { titles } };
}

function statusOf({ kind, retryable }: McpError): number {
  if (kind === 'auth') return 401;
  if (kind === 'tool' || kind === 'invalid_arguments') return 400;
  return retryable ? 503 : 502;
}
