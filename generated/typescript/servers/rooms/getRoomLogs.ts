import { tool } from '../../client.js'
export type GetRoomLogsInput = {
  /** An id from `list_rooms`, such as `room-07`. */
  roomId: string
  /** How many lines to give, from the end of the log. (format int64, min 1, max 200) */
  lines: number
}
export type GetRoomLogsOutput = any
/** Gives the last lines of a room's log, and a link to the whole log. (read-only) */
export const getRoomLogs = tool<GetRoomLogsInput, GetRoomLogsOutput>('rooms', 'get_room_logs')
