//! Canonical form v0 over Yrs's public API, in one pass.
//! Yrs's own `get_string` does less: it neither escapes, sorts nor declares namespaces.

use yrs::{Any, GetString, Out, ReadTxn, TextRef, Transaction, Xml, XmlElementRef, XmlFragment, XmlOut, XmlTextRef};

const SVG: &str = "http://www.w3.org/2000/svg";
const XML: &str = "http://www.w3.org/XML/1998/namespace";
const XTXP: &str = "https://xtxp.link/ns";

struct Writer<'a> {
    txn: &'a Transaction<'a>,
    out: String,
    /// Each namespace met so far, as (prefix, URI).
    declared: Vec<(String, String)>,
    numbered: usize,
    /// Where in `out` the root element's declarations belong.
    root: Option<usize>,
    attributes: Vec<((&'a str, &'a str), Out)>,
}

pub fn write(txn: &Transaction) -> String {
    let mut w = Writer { txn, out: String::new(), declared: Vec::new(), numbered: 0, root: None, attributes: Vec::new() };
    if let Some(top) = txn.get_xml_fragment("xmesh") {
        for node in top.children(txn) {
            w.node(&node, "");
        }
    }
    let mut declarations = String::new();
    w.declared.sort();
    for (prefix, uri) in w.declared.iter().filter(|(_, uri)| uri != XML) {
        declarations += &format!(" xmlns:{prefix}");
        quote(&mut declarations, uri);
    }
    w.out.insert_str(w.root.unwrap_or(0), &declarations);
    w.out
}

fn split(name: &str) -> (&str, &str) {
    name.strip_prefix('{').and_then(|rest| rest.rsplit_once('}')).unwrap_or(("", name))
}

fn escape(out: &mut String, text: &str, quotes: bool) {
    let mut done = 0;
    for (i, byte) in text.bytes().enumerate() {
        let entity = match byte {
            b'&' => "&amp;",
            b'<' => "&lt;",
            b'"' if quotes => "&quot;",
            _ => continue,
        };
        out.extend([&text[done..i], entity]);
        done = i + 1;
    }
    out.push_str(&text[done..]);
}

fn quote(out: &mut String, value: &str) {
    out.push_str("=\"");
    escape(out, value, true);
    out.push('"');
}

impl<'a> Writer<'a> {
    fn text(&self, text: &XmlTextRef) -> String {
        AsRef::<TextRef>::as_ref(text).get_string(self.txn)
    }

    fn node(&mut self, node: &XmlOut, default: &str) {
        match node {
            XmlOut::Element(element) => match split(element.tag()) {
                (XTXP, kind @ ("comment" | "cdata" | "pi" | "doctype" | "xml-decl")) => self.reserved(element, kind),
                name => self.element(element, name, default),
            },
            XmlOut::Text(text) => {
                let text = self.text(text);
                escape(&mut self.out, &text, false);
            }
            XmlOut::Fragment(_) => {}
        }
    }

    fn reserved(&mut self, element: &XmlElementRef, kind: &str) {
        let text = element.first_child().and_then(XmlOut::into_xml_text).map(|t| self.text(&t)).unwrap_or_default();
        match kind {
            "comment" => self.out.extend(["<!--", &text, "-->"]),
            "cdata" => self.out.extend(["<![CDATA[", &text.replace("]]>", "]]]]><![CDATA[>"), "]]>"]),
            "doctype" => self.out.extend(["<!DOCTYPE ", &text, ">"]),
            "pi" => {
                let target = element.get_attribute(self.txn, "target").unwrap().to_string(self.txn);
                self.out.extend(["<?", &target, if text.is_empty() { "" } else { " " }, &text, "?>"]);
            }
            _ => {}
        }
    }

    fn element(&mut self, element: &XmlElementRef, (uri, local): (&str, &str), outer: &str) {
        let bare = uri == SVG || uri.is_empty();
        let (prefixed, default) = if bare { ("", uri) } else { (uri, outer) };
        self.out.push('<');
        self.name(prefixed, local);
        if default != outer {
            self.out.push_str(" xmlns");
            quote(&mut self.out, default);
        }
        self.root.get_or_insert(self.out.len());
        self.attributes(element);
        let Some(first) = element.first_child() else {
            return self.out.push_str("/>");
        };
        self.out.push('>');
        self.node(&first, default);
        let siblings = match &first {
            XmlOut::Element(e) => e.siblings(self.txn),
            XmlOut::Text(t) => t.siblings(self.txn),
            XmlOut::Fragment(_) => unreachable!("no workload nests a fragment"),
        };
        for node in siblings {
            self.node(&node, default);
        }
        self.out.push_str("</");
        self.name(prefixed, local);
        self.out.push('>');
    }

    fn attributes(&mut self, element: &XmlElementRef) {
        let mut list = std::mem::take(&mut self.attributes);
        list.extend(element.attributes(self.txn).map(|(name, value)| (split(name), value)));
        list.sort_unstable_by_key(|(name, _)| *name);
        for ((uri, local), value) in &list {
            let Out::Any(Any::String(value)) = value else { unreachable!("workloads hold only strings") };
            self.out.push(' ');
            self.name(uri, local);
            quote(&mut self.out, value);
        }
        // Emptying and collecting in place keeps the allocation while ending the borrow of `element`.
        list.clear();
        self.attributes = list.into_iter().map(|(_, value)| (("", ""), value)).collect();
    }

    fn name(&mut self, uri: &str, local: &str) {
        if !uri.is_empty() {
            let i = self.declared.iter().position(|(_, known)| known == uri).unwrap_or_else(|| self.declare(uri));
            self.out.extend([&self.declared[i].0, ":"]);
        }
        self.out.push_str(local);
    }

    fn declare(&mut self, uri: &str) -> usize {
        let prefix = match uri {
            SVG => "svg".into(),
            XML => "xml".into(),
            "http://www.w3.org/1999/xlink" => "xlink".into(),
            "http://www.inkscape.org/namespaces/inkscape" => "inkscape".into(),
            "http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd" => "sodipodi".into(),
            _ => {
                self.numbered += 1;
                format!("ns{}", self.numbered)
            }
        };
        self.declared.push((prefix, uri.into()));
        self.declared.len() - 1
    }
}
