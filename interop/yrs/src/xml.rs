//! Reads well-formed XML into the nodes that the format stores. Refusing bad XML is not this runner's job.

use std::collections::HashMap;

use anyhow::{Context, Result};
use quick_xml::Reader;
use quick_xml::escape::{resolve_xml_entity, unescape_with};
use quick_xml::events::{BytesStart, Event};

pub const SVG: &str = "http://www.w3.org/2000/svg";
pub const XTXP: &str = "https://xtxp.link/ns";

/// The fixed prefixes and their namespaces.
pub const FIXED: [(&str, &str); 5] = [
    ("inkscape", "http://www.inkscape.org/namespaces/inkscape"),
    ("sodipodi", "http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd"),
    ("svg", SVG),
    ("xlink", "http://www.w3.org/1999/xlink"),
    ("xml", "http://www.w3.org/XML/1998/namespace"),
];

/// A node apart from any document. Tags and attribute names are expanded.
pub enum Node {
    Text(String),
    Element { tag: String, attributes: Vec<(String, String)>, children: Vec<Node> },
}

/// Namespaces by prefix.
type Scope = HashMap<String, String>;

/// Splits an expanded name into its namespace and local name.
pub fn split(name: &str) -> (&str, &str) {
    name.strip_prefix('{').and_then(|rest| rest.rsplit_once('}')).unwrap_or(("", name))
}

/// Expands the name of an attribute in an operation.
pub fn expand(name: &str) -> Result<String> {
    if name.starts_with('{') { Ok(name.into()) } else { resolve(name, &scope(""), "") }
}

fn scope(default: &str) -> Scope {
    FIXED.into_iter().chain([("", default)]).map(|(prefix, uri)| (prefix.into(), uri.into())).collect()
}

fn resolve(name: &str, scope: &Scope, default: &str) -> Result<String> {
    let (uri, local) = match name.split_once(':') {
        Some((prefix, local)) => (scope.get(prefix).context("undeclared prefix")?.as_str(), local),
        None => (default, name),
    };
    Ok(if uri.is_empty() { local.into() } else { format!("{{{uri}}}{local}") })
}

fn reserved(kind: &str, attributes: Vec<(String, String)>, text: Option<&str>) -> Node {
    let children = text.map(|text| Node::Text(text.into())).into_iter().collect();
    Node::Element { tag: format!("{{{XTXP}}}{kind}"), attributes, children }
}

/// Reads a whole file.
pub fn document(xml: &str) -> Result<Vec<Node>> {
    let mut nodes = fragment(xml, "")?;
    nodes.retain(|node| matches!(node, Node::Element { .. }));
    Ok(nodes)
}

/// Reads the content of an element.
pub fn fragment(xml: &str, default: &str) -> Result<Vec<Node>> {
    let xml = xml.replace("\r\n", "\n").replace('\r', "\n");
    let mut reader = Reader::from_str(&xml);
    reader.config_mut().expand_empty_elements = true;
    Parser { reader, entities: HashMap::new() }.content(&scope(default))
}

struct Parser<'a> {
    reader: Reader<&'a [u8]>,
    entities: HashMap<String, String>,
}

impl Parser<'_> {
    fn content(&mut self, scope: &Scope) -> Result<Vec<Node>> {
        let mut nodes = Vec::new();
        loop {
            nodes.push(match self.reader.read_event()? {
                Event::End(_) | Event::Eof => return Ok(nodes),
                Event::Start(tag) | Event::Empty(tag) => self.element(&tag, scope.clone())?,
                Event::Text(text) => Node::Text(self.unescape(str::from_utf8(&text)?)?),
                Event::CData(text) => reserved("cdata", vec![], Some(str::from_utf8(&text)?)),
                Event::Comment(text) => reserved("comment", vec![], Some(str::from_utf8(&text)?)),
                Event::PI(pi) => {
                    let target = ("target".into(), str::from_utf8(pi.target())?.into());
                    reserved("pi", vec![target], Some(str::from_utf8(pi.content())?.trim_start()))
                }
                Event::Decl(decl) => {
                    let mut attributes = vec![("version".into(), String::from_utf8(decl.version()?.into())?)];
                    if let Some(standalone) = decl.standalone() {
                        attributes.push(("standalone".into(), String::from_utf8(standalone?.into())?));
                    }
                    reserved("xml-decl", attributes, None)
                }
                Event::DocType(text) => {
                    let text = str::from_utf8(&text)?;
                    for declaration in text.split("<!ENTITY").skip(1) {
                        let mut parts = declaration.split('"');
                        let (name, value) = parts.next().zip(parts.next()).context("unsupported entity")?;
                        self.entities.insert(name.trim().into(), value.into());
                    }
                    reserved("doctype", vec![], Some(text.trim()))
                }
            });
        }
    }

    fn element(&mut self, tag: &BytesStart, mut scope: Scope) -> Result<Node> {
        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute?;
            let name = str::from_utf8(attribute.key.into_inner())?;
            let value = self.unescape(&str::from_utf8(&attribute.value)?.replace(['\t', '\n'], " "))?;
            match name.split_once(':').unwrap_or((name, "")) {
                ("xmlns", prefix) => drop(scope.insert(prefix.into(), value)),
                _ => attributes.push((name.to_string(), value)),
            }
        }
        for (name, _) in &mut attributes {
            *name = resolve(name, &scope, "")?;
        }
        let tag = resolve(str::from_utf8(tag.name().into_inner())?, &scope, &scope[""])?;
        Ok(Node::Element { tag, attributes, children: self.content(&scope)? })
    }

    fn unescape(&self, text: &str) -> Result<String> {
        let entity = |name: &str| resolve_xml_entity(name).or_else(|| self.entities.get(name).map(String::as_str));
        Ok(unescape_with(text, entity)?.into_owned())
    }
}
