import { tool } from '../../client.js'
export type RebootRoomInput = {
  /** An id from `list_rooms`, such as `room-07`. */
  roomId: string
}
export type RebootRoomOutput = any
/** Restarts a room's equipment. This tool is not listed until the reboot is over. (destructive) */
export const rebootRoom = tool<RebootRoomInput, RebootRoomOutput>('rooms', 'reboot_room')
