"""Writes expected.tsv: what libxml2 gives for each expression on library.xml. Needs lxml.

A node is its number in document order, from 0 for the root, and an attribute is NUMBER@NAME.
"""
import json
from lxml import etree

AXES = """self child parent attribute descendant descendant-or-self ancestor ancestor-or-self
following following-sibling preceding preceding-sibling""".split()
STEPS = ["node()", "*", "b", "text()", "node()[1]", "*[2]", "node()[last()]", "*[@n][1]", "*[position()>1][last()]",
         "*[position() = last()-1 or @n=1]"]
exprs = [f"{start}/{axis}::{step}" for start in ["//b", "//a[@n=4]", "//text()"] for axis in AXES for step in STEPS]
exprs += [f"//*[{test}]" for axis in AXES for test in [f"{axis}::b", f"not({axis}::a)", f"count({axis}::*) = 2"]]
exprs += [f"(//a/{axis}::*)[{n}]" for axis in AXES for n in ["2", "last()"]]
# libxml2 leaves an element's children out of what follows its attributes, against section 2.2.
exprs += [f"//@n/{axis}::node()" for axis in AXES if axis != "following"]
exprs += open("expressions.txt", encoding="utf-8").read().splitlines()

doc = etree.parse("library.xml")
evaluate = etree.XPathEvaluator(doc, namespaces={"p": "urn:p"})


def describe(node):
    attribute = evaluate(f"count({node} | {node}/../@*) = count({node}/../@*)")
    owner = node + "/.." if attribute else node
    number = "%d" % evaluate(f"count({owner}/preceding::node() | {owner}/ancestor::node())")
    return number + "@" + evaluate(f"local-name({node})") if attribute else number


with open("expected.tsv", "w", encoding="utf-8") as out:
    for expr in exprs:
        value = evaluate(expr)
        if isinstance(value, list):
            want = " ".join(describe(f"({expr})[{i + 1}]") for i in range(int(evaluate(f"count({expr})"))))
        elif isinstance(value, float):
            want = "number %.12g" % value
        else:
            want = json.dumps(value, ensure_ascii=False)
        print(expr, want, sep="\t", file=out)
