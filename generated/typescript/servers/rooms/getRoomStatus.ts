import { tool } from '../../client.js'
export type GetRoomStatusInput = {
  /** An id from `list_rooms`, such as `room-07`. */
  roomId: string
}
export type GetRoomStatusOutput = any
/** Tells a room's floor and volume, and whether it is online and in a call. (read-only) */
export const getRoomStatus = tool<GetRoomStatusInput, GetRoomStatusOutput>('rooms', 'get_room_status')
