import { tool } from '../../client.js'
export type GetPageInput = {
  /** The id of a search hit, such as `algebra/matrices`. */
  id: string
}
export type GetPageOutput = any
/** Gives the text of one page of the manual, as Markdown. (read-only) */
export const getPage = tool<GetPageInput, GetPageOutput>('docs', 'get_page')
