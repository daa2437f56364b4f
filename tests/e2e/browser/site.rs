//! A small site with something for every page step to get wrong.

use std::{thread::sleep, time::Duration};

use crate::support::{Mock, Reply};

fn page(status: u16, html: &str) -> Reply {
    Reply::text(status, html).header("Content-Type", "text/html; charset=utf-8")
}

/// Serves the site. `/elsewhere` redirects to that address.
pub fn site(elsewhere: &str) -> Mock {
    let elsewhere = elsewhere.to_owned();
    Mock::start(move |request| match request.path() {
        "/" => page(200, include_str!("../../apps/pages/widgets.html")),
        "/form" => page(200, include_str!("../../apps/pages/form.html")),
        "/export" => Reply::text(200, "a,b")
            .header("Content-Type", "text/csv")
            .header("Content-Disposition", "attachment; filename=export.csv"),
        "/noisy" => page(200, include_str!("../../apps/pages/noisy.html")),
        "/busy" => page(200, include_str!("../../apps/pages/busy.html")),
        "/sent" => {
            sleep(Duration::from_millis(400));
            page(201, "sent")
        }
        "/echo" | "/opened" => page(200, "<p id=out>echo</p>"),
        "/lazy" => page(
            200,
            "<p id=out>loading</p><script>fetch('/slow').then(() => out.remove())</script>loaded",
        ),
        "/strict" => {
            page(200, "<p>strict</p>").header("Content-Security-Policy", "default-src 'none'")
        }
        "/slow" => {
            sleep(Duration::from_millis(1500));
            page(201, "<p id=out>arrived</p>")
        }
        "/sign-in" => page(200, "welcome").header("Set-Cookie", "visitor=known; Path=/; HttpOnly"),
        "/sign-out" => page(200, "bye").header("Set-Cookie", "visitor=; Path=/; Max-Age=0"),
        "/whoami" => page(
            200,
            &format!("[{}]", request.header("cookie").unwrap_or_default()),
        ),
        "/moved" => Reply::status(302).header("Location", "/404"),
        "/elsewhere" => Reply::status(302).header("Location", &elsewhere),
        "/borrows" => page(200, &format!("<script src='{elsewhere}'></script>")),
        "/basic" => page(401, "who are you").header("WWW-Authenticate", "Basic realm=site"),
        "/204" => Reply::status(204),
        "/500" => page(500, "<p id=out>too long</p>"),
        "/503" => Reply::status(503),
        "/hang-up" => Reply::HangUp,
        _ => page(404, "no such page"),
    })
}
