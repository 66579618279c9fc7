//! Canonical form v0.

use std::collections::BTreeMap;

use crate::xml::{FIXED, Node, SVG, XTXP, split};

/// Writes top-level nodes whose attributes are in canonical order.
pub fn canonical(nodes: &[Node]) -> String {
    let mut writer = Writer::default();
    for node in nodes {
        writer.node(node, "");
    }
    writer.declared.remove("xml");
    let declarations: String =
        writer.declared.iter().map(|(prefix, uri)| attribute(&format!("xmlns:{prefix}"), uri)).collect();
    writer.out.insert_str(writer.root_tag.unwrap_or(0), &declarations);
    writer.out
}

#[derive(Default)]
struct Writer {
    out: String,
    /// Namespaces by prefix.
    declared: BTreeMap<String, String>,
    numbered: usize,
    /// Where the declarations go.
    root_tag: Option<usize>,
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

fn attribute(name: &str, value: &str) -> String {
    format!(" {name}=\"{}\"", escape(value).replace('"', "&quot;"))
}

/// What a reserved element stands for; `None` for an ordinary one.
pub fn reserved(tag: &str, attributes: &[(String, String)], children: &[Node]) -> Option<String> {
    let text: String = children.iter().map(|child| if let Node::Text(text) = child { text } else { "" }).collect();
    Some(match split(tag) {
        (XTXP, "comment") => format!("<!--{text}-->"),
        (XTXP, "cdata") => format!("<![CDATA[{}]]>", text.replace("]]>", "]]]]><![CDATA[>")),
        (XTXP, "doctype") => format!("<!DOCTYPE {text}>"),
        (XTXP, "xml-decl") => String::new(),
        (XTXP, "pi") => {
            let target = attributes.iter().find(|(name, _)| name == "target").map_or("", |(_, value)| value);
            format!("<?{target}{}{text}?>", if text.is_empty() { "" } else { " " })
        }
        _ => return None,
    })
}

impl Writer {
    fn qualify(&mut self, name: &str) -> String {
        let (uri, local) = split(name);
        if uri.is_empty() {
            return local.into();
        }
        let known = self.declared.iter().map(|(prefix, uri)| (prefix.as_str(), uri.as_str())).chain(FIXED);
        let prefix =
            known.filter(|known| known.1 == uri).map(|known| known.0.to_string()).next().unwrap_or_else(|| {
                self.numbered += 1;
                format!("ns{}", self.numbered)
            });
        self.declared.insert(prefix.clone(), uri.into());
        format!("{prefix}:{local}")
    }

    fn node(&mut self, node: &Node, outer: &str) {
        let (tag, attributes, children) = match node {
            Node::Text(text) => return self.out.push_str(&escape(text)),
            Node::Element { tag, attributes, children } => (tag, attributes, children),
        };
        if let Some(text) = reserved(tag, attributes, children) {
            return self.out.push_str(&text);
        }
        let (name, default) = match split(tag) {
            (uri @ (SVG | ""), local) => (local.into(), uri),
            _ => (self.qualify(tag), outer),
        };
        self.out += &format!("<{name}");
        if default != outer {
            self.out += &attribute("xmlns", default);
        }
        self.root_tag.get_or_insert(self.out.len());
        for (name, value) in attributes {
            let name = self.qualify(name);
            self.out += &attribute(&name, value);
        }
        if children.is_empty() {
            return self.out.push_str("/>");
        }
        self.out.push('>');
        for child in children {
            self.node(child, default);
        }
        self.out += &format!("</{name}>");
    }
}
