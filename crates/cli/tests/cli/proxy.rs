//! Requests go through the user's proxy, or not at all.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};

use crate::world::World;

/// A SOCKS5 proxy that refuses every connection. Returns its URL, and the hosts that it was asked for.
fn socks_proxy() -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("socks5h://{}", listener.local_addr().unwrap());
    let (sender, hosts) = channel();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let method_count = take(&mut client, 2)[1];
            take(&mut client, method_count);
            client.write_all(&[5, 0]).unwrap();
            let name_length = take(&mut client, 5)[4];
            sender.send(String::from_utf8(take(&mut client, name_length)).unwrap()).unwrap();
            take(&mut client, 2);
            client.write_all(&[5, 2, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
        }
    });
    (url, hosts)
}

fn take(stream: &mut TcpStream, count: u8) -> Vec<u8> {
    let mut bytes = vec![0; count.into()];
    stream.read_exact(&mut bytes).unwrap();
    bytes
}

/// What a handoff says on stderr that is to be refined by a model at a name that no host has.
fn refine_with(variable: &str, proxy: &str) -> String {
    let world = World::new();
    world.story(1, "shop").user("Feed the walrus.").agent("Fed.").save();
    let arguments = ["handoff", "00000001", "--llm", "http://model.invalid/v1"];
    world.segue_with(&[(variable, proxy)], &arguments).stderr
}

#[test]
fn a_request_to_a_model_goes_through_a_socks_proxy() {
    for variable in ["all_proxy", "ALL_PROXY"] {
        let (url, hosts) = socks_proxy();
        let said = refine_with(variable, &url);
        assert_eq!(hosts.try_recv().as_deref(), Ok("model.invalid"), "{said}");
    }
}

#[test]
fn a_proxy_that_cannot_be_used_is_not_passed_over() {
    let said = refine_with("https_proxy", "gopher://127.0.0.1:1");
    assert!(said.contains("https_proxy names no proxy"), "{said}");
}
