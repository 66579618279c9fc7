package main

import (
	"encoding/xml"
	"strings"
	"testing"
	"time"

	"github.com/xtxp/xtxp/bench/suite"
)

func took(ms time.Duration) result { return result{Time: ms * time.Millisecond, Runs: 1} }

func against(ours, yrs result) []line {
	row := suite.Row{Title: "a < b", Engines: engines, Targets: []suite.Target{{Rival: suite.Yrs, Factor: 2}}}
	return []line{{row, map[string]result{suite.XTXP: ours, suite.Yrs: yrs}}}
}

func TestTable(t *testing.T) {
	capped := result{Time: 30 * time.Second, Over: true, Runs: 1}
	wrong := result{Time: time.Second, Runs: 1, Fault: "wrong result"}
	for _, c := range []struct {
		ours, yrs result
		want      string
	}{
		{took(100), took(250), "100 ms | 250 ms | – | – | 2.5× Yrs | 2× Yrs | yes"},
		{took(100), took(199), "100 ms | 199 ms | – | – | 1.99× Yrs | 2× Yrs | **no**"},
		{took(100), capped, "100 ms | over 30 s | – | – | over 300× Yrs | 2× Yrs | yes"},
		{took(20_000), capped, "20 s | over 30 s | – | – | over 1.5× Yrs | 2× Yrs | unknown"},
		{capped, capped, "over 30 s | over 30 s | – | – | – | 2× Yrs | **no**"},
		{took(100), wrong, "100 ms | 1 s, wrong result | – | – | 10× Yrs | 2× Yrs | yes"},
		{wrong, capped, "1 s, wrong result | over 30 s | – | – | – | 2× Yrs | **no**"},
		{took(100), result{Fault: "failed"}, "100 ms | failed | – | – | – | 2× Yrs | unknown"},
	} {
		var out strings.Builder
		writeTable(&out, against(c.ours, c.yrs))
		if want := "| a < b | " + c.want + " |\n"; !strings.HasSuffix(out.String(), want) {
			t.Errorf("got\n%swant last\n%s", &out, want)
		}
	}
}

func TestSizes(t *testing.T) {
	sized := func(bytes int64) result { return result{Time: time.Second, Live: 1, Stored: bytes, Runs: 1} }
	row := suite.Row{Title: "saved", Cost: suite.Stored, Engines: []string{suite.XTXP, suite.Loro}, Targets: []suite.Target{
		{Rival: suite.Loro, Factor: 2},
		{Rival: "zipped", Factor: 1, Job: &suite.Job{}, Peer: suite.Yrs},
		{Rival: "the document", Factor: 1 / 1.5, Job: &suite.Job{}},
	}}
	var out strings.Builder
	writeTable(&out, []line{{row, map[string]result{suite.XTXP: sized(1e6), suite.Loro: sized(4e6), "zipped": sized(5e5), "the document": sized(8e5)}}})
	want := "| saved | 1 MB | 4 MB | 25% of Loro; 200% of zipped (500 kB); 1.25× the size of the document (800 kB) | " +
		"50% of Loro; 100% of zipped; within 1.5× | yes; **no**; yes |\n"
	if !strings.HasSuffix(out.String(), want) {
		t.Errorf("got\n%swant last\n%s", &out, want)
	}
}

func TestChartIsXML(t *testing.T) {
	var svg struct {
		Text []string `xml:"text"`
	}
	if err := xml.Unmarshal(chart(against(took(100), took(50))), &svg); err != nil {
		t.Fatal(err)
	}
	if text := strings.Join(svg.Text, "\n"); !strings.Contains(text, "a < b") {
		t.Errorf("the row's title is not among\n%s", text)
	}
}
