import { tool } from '../../client.js'
export type SetVolumeInput = {
  /** An id from `list_rooms`, such as `room-07`. */
  roomId: string
  /** The volume, in percent. (format int64, min 0, max 100) */
  level: number
  /** Confirms the change although the room is in a call. (default false) */
  duringCall?: boolean
}
export type SetVolumeOutput = {
  roomId: string
  /** The volume now, in percent. (format int64) */
  level: number
}
/** Sets the volume of a room's speakers. Refuses during a call, unless that is confirmed. */
export const setVolume = tool<SetVolumeInput, SetVolumeOutput>('rooms', 'set_volume')
