use std::io;
use std::net::{Ipv4Addr, TcpListener};

use segue_core::Served;

use crate::failure::Failure;
use crate::surroundings::Surroundings;
use crate::terminal::Terminal;
use crate::web::Site;

/// Serve the dashboard: timeline, transcripts, search and memory
///
/// It listens on 127.0.0.1 only, answers only to the address that it prints, and loads nothing from
/// the network. It runs until it is interrupted.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Listen on this port; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 7348)]
    port: u16,

    /// Open it in the browser, through an address that is good for one use
    #[arg(long)]
    open: bool,
}

pub(super) fn run(
    arguments: Arguments,
    surroundings: Surroundings,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let Arguments { port, open } = arguments;
    segue_core::ModelCache::keep_vectors();
    let project = surroundings.start()?.view().invocation.cwd.clone();
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
        let message = match error.kind() {
            io::ErrorKind::AddrInUse => {
                format!("port {port} is in use, perhaps by another `segue serve`")
            }
            _ => format!("cannot listen on port {port}: {error}"),
        };
        Failure::Failed(message, "Name another with --port, or let --port 0 pick one.")
    })?;
    let site = Site::new(surroundings, project)?;
    announce(&site.addresses(listener.local_addr()?), open, terminal)?;
    Ok(site.serve(listener)?)
}

/// Prints the dashboard's address, and opens it in the browser if asked to.
pub(super) fn announce(served: &Served, opens: bool, terminal: &mut Terminal) -> io::Result<()> {
    if terminal.wants_json {
        terminal.json(served)?;
    } else {
        terminal.text(&format!("{}\n", served.url))?;
        terminal
            .note("Whoever has this address can read your sessions. Ctrl-C stops the dashboard.");
    }
    if opens && open::that_detached(&served.one_use_url).is_err() {
        terminal.note("No browser could be started; open the address yourself.");
    }
    Ok(())
}
