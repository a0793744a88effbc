//! The `rooms` example server.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{
    CallToolResult, ContentBlock, Implementation, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, Resource, ResourceContents,
    ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::schemars::{self, JsonSchema};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, Json, RoleServer, ServerHandler, tool, tool_handler, tool_router};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::building::{Building, LOG_LINES, REBOOT_TIME, Room};
use super::cursor;

const PAGE_SIZE: usize = 10;
const MAX_LEVEL: u8 = 100;
const MAX_LINES: usize = 200;

#[derive(Deserialize, JsonSchema)]
struct ListRooms {
    /// The `nextCursor` of the previous reply.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RoomList {
    room_ids: Vec<String>,
    /// Pass this as `cursor` for more rooms. Absent after the last one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    next_cursor: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OneRoom {
    /// An id from `list_rooms`, such as `room-07`.
    room_id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SetVolume {
    /// An id from `list_rooms`, such as `room-07`.
    room_id: String,
    /// The volume, in percent.
    #[schemars(range(min = 0, max = MAX_LEVEL))]
    level: i64,
    /// Confirms the change although the room is in a call.
    #[serde(default)]
    during_call: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Volume {
    room_id: String,
    /// The volume now, in percent.
    level: i64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetRoomLogs {
    /// An id from `list_rooms`, such as `room-07`.
    room_id: String,
    /// How many lines to give, from the end of the log.
    #[schemars(range(min = 1, max = MAX_LINES))]
    lines: i64,
}

/// One session's view of the building.
pub struct Rooms {
    building: Arc<Building>,
    tools: ToolRouter<Self>,
    ended: CancellationToken,
    log: fn(&str),
}

impl Drop for Rooms {
    fn drop(&mut self) {
        self.ended.cancel();
    }
}

#[tool_router]
impl Rooms {
    pub(super) fn new(building: Arc<Building>, log: fn(&str)) -> Self {
        Self { building, tools: Self::tool_router(), ended: CancellationToken::new(), log }
    }

    /// Lists the meeting rooms, ten at a time.
    #[tool(annotations(read_only_hint = true))]
    fn list_rooms(&self, Parameters(input): Parameters<ListRooms>) -> Result<Json<RoomList>, String> {
        let (rooms, next_cursor) = cursor::page(&self.building.rooms, PAGE_SIZE, "rooms", input.cursor.as_deref())
            .ok_or(
                "That cursor is not from list_rooms. Pass the nextCursor of the previous reply, \
                 or leave the cursor out to start again.",
            )?;
        let room_ids = rooms.iter().map(|room| room.id.clone()).collect();
        Ok(Json(RoomList { room_ids, next_cursor }))
    }

    /// Tells a room's floor and volume, and whether it is online and in a call.
    #[tool(annotations(read_only_hint = true))]
    fn get_room_status(&self, Parameters(input): Parameters<OneRoom>) -> Result<String, String> {
        let room = self.building.room(&input.room_id)?;
        let status = json!({
            "roomId": room.id,
            "floor": room.floor(),
            "online": self.building.rebooting.borrow().as_ref() != Some(&room.id),
            "inCall": room.in_call(),
            "volume": room.volume.load(Ordering::Relaxed),
        });
        Ok(status.to_string())
    }

    /// Sets the volume of a room's speakers. Refuses during a call, unless that is confirmed.
    #[tool(annotations(read_only_hint = false, destructive_hint = false, idempotent_hint = true))]
    fn set_volume(&self, Parameters(input): Parameters<SetVolume>) -> Result<Json<Volume>, String> {
        let room = self.building.room(&input.room_id)?;
        let level = u8::try_from(input.level).ok().filter(|level| *level <= MAX_LEVEL);
        let level = level.ok_or_else(|| format!("Pass a level from 0 to {MAX_LEVEL}."))?;
        if room.in_call() && !input.during_call {
            return Err(format!(
                "{} is in a call. Ask the people in it, then call again with duringCall: true.",
                room.id
            ));
        }
        room.set_volume(level).map_err(|cause| {
            let reference = self.building.new_incident();
            (self.log)(&format!("{reference}: set_volume in {}: {cause}", room.id));
            format!("The volume was not set. Give the facilities desk the reference {reference}.")
        })?;
        Ok(Json(Volume { room_id: input.room_id, level: input.level }))
    }

    /// Gives the last lines of a room's log, and a link to the whole log.
    #[tool(annotations(read_only_hint = true))]
    fn get_room_logs(&self, Parameters(input): Parameters<GetRoomLogs>) -> Result<CallToolResult, String> {
        let room = self.building.room(&input.room_id)?;
        let lines = usize::try_from(input.lines).ok().filter(|n| (1..=MAX_LINES).contains(n));
        let lines = lines
            .ok_or_else(|| format!("Ask for 1 to {MAX_LINES} lines. For more, read {}.", log_resource(room).uri))?;
        Ok(CallToolResult::success(vec![
            ContentBlock::text(room.log_tail(lines)),
            ContentBlock::resource_link(log_resource(room)),
        ]))
    }

    /// Restarts a room's equipment. This tool is not listed until the reboot is over.
    #[tool(annotations(read_only_hint = false, destructive_hint = true, idempotent_hint = false))]
    fn reboot_room(&self, Parameters(input): Parameters<OneRoom>) -> Result<String, String> {
        let room = self.building.room(&input.room_id)?;
        let seconds = REBOOT_TIME.as_secs();
        if !self.building.reboot(room) {
            return Err(format!("A reboot is running. Try again in {seconds} seconds."));
        }
        Ok(format!("{} is rebooting, and will be back in {seconds} seconds.", room.id))
    }
}

fn log_resource(room: &Room) -> Resource {
    Resource::new(format!("rooms://{}/log", room.id), format!("{}.log", room.id))
        .with_description(format!("All {LOG_LINES} lines of the room's log"))
        .with_mime_type("text/plain")
}

#[tool_handler(router = self.tools)]
impl ServerHandler for Rooms {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_resources().enable_tools().enable_tool_list_changed();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("rooms", "1.0.0"))
            .with_instructions("Controls the meeting rooms of a building. Start with list_rooms.")
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let mut tools = self.tools.list_all();
        if self.building.rebooting.borrow().is_some() {
            tools.retain(|tool| tool.name != "reboot_room");
        }
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let logs = self.building.rooms.iter().map(log_resource);
        Ok(ListResourcesResult::with_all_items(logs.collect()))
    }

    async fn read_resource(
        &self,
        ReadResourceRequestParams { uri, .. }: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let Some(room) = self.building.rooms.iter().find(|room| log_resource(room).uri == uri) else {
            let message = format!("There is no resource {uri:?}. get_room_logs gives a link.");
            return Err(ErrorData::resource_not_found(message, None));
        };
        let log = ResourceContents::text(room.log_tail(LOG_LINES), uri).with_mime_type("text/plain");
        Ok(ReadResourceResult::new(vec![log]).into())
    }

    /// Under MCP 2025-11-25 and earlier, every session is told when the list of tools changes.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut reboots = self.building.rebooting.subscribe();
        tokio::spawn(self.ended.clone().run_until_cancelled_owned(async move {
            while reboots.changed().await.is_ok() && context.peer.notify_tool_list_changed().await.is_ok() {}
        }));
    }

    fn accepted_subscription_filter(&self, asked: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(asked.supported_by(&self.get_info().capabilities))
    }

    /// Since MCP 2026-07-28, only a client that subscribes is told.
    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut reboots = self.building.rebooting.subscribe();
        let forward = async {
            while reboots.changed().await.is_ok() {
                // The sink refuses if the client asked for other notifications only.
                let _ = context.sink().notify_tool_list_changed().await;
            }
        };
        tokio::select! {
            () = forward => {}
            () = context.cancelled() => {}
        }
        Ok(())
    }
}
