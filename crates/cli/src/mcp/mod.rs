//! The MCP server. Each call is a run of its own, and only the embedding model and its vectors are
//! kept between them.

mod arguments;
mod embedding;
mod memories;
mod project;
mod schemas;
mod tools;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use segue_core::{AGENTS, Caller, ModelCache};
use segue_session::text::{clean, one_line};
use segue_setup::GUIDANCE;
use serde_json::Value;

use self::arguments::Normalised;
use crate::background;
use crate::failure::Failure;
use crate::surroundings::Surroundings;

/// The most warnings that follow one answer.
const MAX_NOTES: usize = 5;

struct Server {
    surroundings: Surroundings,
    backlog: embedding::Worker,
}

/// Serves one client, until it closes standard input.
pub(crate) fn serve(mut surroundings: Surroundings) -> Result<(), Failure> {
    // An editor that has no folder open leaves its placeholder as it is.
    surroundings.directory.take_if(|folder| folder.as_os_str() == "${workspaceFolder}");
    let for_refresh = surroundings.clone();
    std::thread::spawn(move || {
        // The client is waiting for the list of tools, which comes first.
        std::thread::sleep(std::time::Duration::from_millis(30));
        if let Ok(history) = for_refresh.start_for_agent() {
            background::start(history.view(), &for_refresh);
        }
    });
    ModelCache::keep_vectors();
    let backlog = embedding::Worker::start();
    backlog.wake(&surroundings);
    let server = Server { surroundings, backlog };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(service) => match service.waiting().await {
                Ok(_) => Ok(()),
                Err(error) => Err(error.to_string()),
            },
            Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.to_string()),
        }
    });
    // A call that is still at work has nobody left to answer.
    runtime.shutdown_background();
    served.map_err(|cause| {
        Failure::Failed(
            format!("the MCP session failed: {cause}"),
            "An MCP client runs this command; see `segue setup --print`.",
        )
    })
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("segue", env!("CARGO_PKG_VERSION")))
            .with_instructions(GUIDANCE)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(schemas::list()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = tools::named(&request.name).ok_or_else(|| {
            ErrorData::invalid_params(format!("there is no tool {}", request.name), None)
        })?;
        let mut surroundings =
            self.as_seen_by(&serde_json::to_value(&context.meta).unwrap_or_default());
        surroundings.environment.client =
            context.client_info().map(|client| client.name).unwrap_or_default();
        let is_misplaced = project::is_misplaced(&surroundings);
        let root = if is_misplaced { project::clients_root(&context).await } else { None };
        let backlog = self.backlog.clone();
        let work = tokio::task::spawn_blocking(move || {
            if is_misplaced {
                surroundings.directory = root.or_else(|| project::callers_folder(&surroundings));
            }
            // Agents that get structured content hide the text from their model, so there is only text.
            match call(tool, request, &surroundings) {
                Ok(texts) => {
                    backlog.wake(&surroundings);
                    CallToolResult::success(texts.into_iter().map(ContentBlock::text).collect())
                }
                Err(failure) => {
                    let text =
                        format!("{}. {}", failure.message(), failure.hint().unwrap_or_default());
                    CallToolResult::error(vec![ContentBlock::text(one_line(&clean(&text)))])
                }
            }
        });
        let result =
            work.await.map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(result.into())
    }
}

/// The tool's answer, and then a note for each warning.
fn call(
    tool: tools::Tool,
    request: CallToolRequestParams,
    surroundings: &Surroundings,
) -> Result<Vec<String>, Failure> {
    let history = surroundings.start_for_agent()?;
    let view = history.view();
    view.require_enabled()?;
    let Normalised { arguments, ignored } =
        arguments::normalise(&request.name, request.arguments.unwrap_or_default())?;
    let mut texts = vec![tool(&history, arguments)?];
    let mut warnings = view.invocation.take_warnings();
    if !ignored.is_empty() {
        warnings.insert(0, format!("ignored unknown arguments: {:.200}", ignored.join(", ")));
    }
    for warning in warnings.iter().take(MAX_NOTES) {
        texts.push(format!("Note: {}", one_line(&clean(warning))));
    }
    Ok(texts)
}

impl Server {
    /// The surroundings of one call: the calling session is in the variable that its agent's shell
    /// commands would have it in.
    fn as_seen_by(&self, meta: &Value) -> Surroundings {
        #[cfg(unix)]
        let process = Some(std::os::unix::process::parent_id());
        #[cfg(not(unix))]
        let process = None;
        let mut surroundings = self.surroundings.clone();
        for agent in AGENTS {
            if let Some(variable) = agent.session_variable
                && let Some(id) =
                    (agent.caller)(&self.surroundings.environment, &Caller { meta, process })
            {
                surroundings.environment.variables.insert(variable.into(), id.into());
            }
        }
        surroundings
    }
}
