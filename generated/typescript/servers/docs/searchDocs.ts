import { pagedTool } from '../../client.js'
export type SearchDocsInput = {
  /** Words that a page must all contain. */
  query: string
  /** Search only this part of the library. */
  component?: 'algebra' | 'units' | 'statistics' | null
  /** `full` adds a snippet and a score to each hit. (default "concise") */
  detail?: 'concise' | 'full'
  /** The `next_cursor` of the previous reply. */
  cursor?: string | null
}
export type SearchDocsOutput = {
  hits: Hit[]
  /** Pass this as `cursor` for more hits. Null after the last one. */
  next_cursor: string | null
}
export type Hit = {
  /** What `get_page` takes, such as `algebra/matrices`. */
  id: string
  title: string
  /** The sentence that matched. Only with `detail: full`. */
  snippet?: string
  /** From 0 to 1; higher is better. Only with `detail: full`. (format double) */
  score?: number
}
/** Searches the manual. Gives a few hits at a time, best first. (read-only) */
export const searchDocs = pagedTool<SearchDocsInput, SearchDocsOutput, Hit>('docs', 'search_docs')
