//! The page round its content: markup, styles and scripts.

use regweave::Result;
use regweave::evaluate::{Scoring, Truth};
use serde_json::Value;

use crate::content::Shown;

/// The page for one or more networks. With a reference it shows their accuracy; `seed` sets the layout.
pub fn render(networks: &[Shown], truth: Option<(&Truth, &Scoring)>, seed: u64) -> Result<String> {
    let mut contents = Vec::new();
    for shown in networks {
        contents.push(shown.content(truth, networks.len(), seed)?);
    }
    // Without a `<`, no name can end the script element or open a comment in it.
    let data = Value::from(contents).to_string().replace('<', "\\u003c");
    // The crate's second script typesets TeX, which the page does not need and gene names must not trigger.
    let scripts = plotly::Plot::offline_js_sources();
    let plotly = scripts.split_inclusive("</script>").next().unwrap_or_default();
    Ok(format!(
        concat!(
            include_str!("../assets/page.html"),
            "{plotly}\n<script>\n\"use strict\";\n{code}</script>\n</body>\n</html>\n"
        ),
        style = include_str!("../assets/style.css"),
        data = data,
        plotly = plotly,
        code = concat!(
            include_str!("../assets/widgets.js"),
            include_str!("../assets/network.js"),
            include_str!("../assets/figures.js"),
            include_str!("../assets/main.js")
        ),
    ))
}
