import { pagedTool } from '../../client.js'
export type ListRoomsInput = {
  /** The `nextCursor` of the previous reply. */
  cursor?: string | null
}
export type ListRoomsOutput = {
  roomIds: string[]
  /** Pass this as `cursor` for more rooms. Absent after the last one. */
  nextCursor?: string
}
/** Lists the meeting rooms, ten at a time. (read-only) */
export const listRooms = pagedTool<ListRoomsInput, ListRoomsOutput, string>('rooms', 'list_rooms')
