package xmlfile

import (
	"slices"
	"strings"
	"testing"
)

var layouts = []string{
	"<?xml version='1.0'  encoding='utf-8' ?>\n\n<!-- <a> --><a\n\tb = '>\"'\n\tc=\"&#x41;\n\" ></a>\n\n",
	`<!DOCTYPE a [<!ENTITY e "]>"><!-- ' -->]><a b="&e;">&e;&#62;<![CDATA[<]]><?p <?><b /></a>`,
	`<p:a xmlns:p="u" xmlns:q="u" q:b="1"><q:c xmlns="v"><d/></q:c></p:a>`,
}

func rewrite(t *testing.T, top *Node) string {
	t.Helper()
	var b strings.Builder
	if err := Write(&b, top); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestLayoutSurvives(t *testing.T) {
	for _, want := range layouts {
		for _, input := range []string{want, "\uFEFF" + strings.ReplaceAll(want, "\n", "\r\n")} {
			top, err := Read(strings.NewReader(input))
			if err != nil {
				t.Fatal(err)
			}
			if got := rewrite(t, top.Clone()); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

func TestTableTellsNodesApart(t *testing.T) {
	top, err := Read(strings.NewReader("<a>" + strings.Repeat("<b/>x", 2*pageSize) + "</a>"))
	if err != nil {
		t.Fatal(err)
	}
	nodes := slices.Concat(slices.Collect(top.All()), slices.Collect(top.Clone().All()),
		slices.Collect(top.First.Clone().All()), []*Node{top.Shell(), {}})
	var table Table[int]
	for i, n := range nodes {
		if got := table.Get(n); got != 0 {
			t.Fatalf("node %d has the value %d before it is set", i, got)
		}
		table.Set(n, i+1)
	}
	for i, n := range nodes {
		if got := table.Get(n); got != i+1 {
			t.Fatalf("node %d has the value %d", i, got)
		}
	}
}
