package harness_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/harness"
)

const adaptorArg = "as-adaptor"

// TestMain lets the test binary be an adaptor.
func TestMain(m *testing.M) {
	if len(os.Args) == 5 && os.Args[1] == adaptorArg {
		serveTampered(os.Args[2], os.Args[3], os.Args[4])
		return
	}
	m.Run()
}

// tampered returns this engine's adaptor, except that in its answer to each request
// that contains when, old becomes with. If old is empty, with is the whole answer,
// or one of "crash" and "hang".
func tampered(t *testing.T, when, old, with string) *harness.Adaptor {
	a := &harness.Adaptor{Command: []string{os.Args[0], adaptorArg, when, old, with}, Stderr: t.Output()}
	t.Cleanup(a.Close)
	return a
}

func serveTampered(when, old, with string) {
	requests, toEngine := io.Pipe()
	fromEngine, answers := io.Pipe()
	go func() { answers.CloseWithError(harness.Serve(requests, answers)) }()
	in, engine := bufio.NewReader(os.Stdin), bufio.NewReader(fromEngine)
	for {
		request, err := in.ReadString('\n')
		if err != nil {
			return
		}
		fmt.Fprint(toEngine, request)
		answer, _ := engine.ReadString('\n')
		switch {
		case !strings.Contains(request, when):
		case old != "":
			answer = strings.ReplaceAll(answer, old, with)
		case with == "crash":
			os.Exit(3)
		case with == "hang":
			time.Sleep(time.Hour)
		default:
			answer = with + "\n"
		}
		fmt.Print(answer)
	}
}

func sound(t *testing.T) *harness.Adaptor { return tampered(t, "never", "", "") }

// declaring returns a sound adaptor that adds fields to its hello.
func declaring(t *testing.T, fields string) *harness.Adaptor {
	return tampered(t, `"hello"`, `"name"`, fields+`,"name"`)
}

func runOn(t *testing.T, a *harness.Adaptor, vector string) (harness.Report, error) {
	t.Helper()
	if !strings.HasPrefix(vector, "{") {
		data, err := os.ReadFile("../vectors/" + vector + ".json")
		if err != nil {
			t.Fatal(err)
		}
		vector = string(data)
	}
	v, err := harness.Read(strings.NewReader(vector))
	if err != nil {
		t.Fatal(err)
	}
	return v.Run(harness.Options{Orders: 6, Adaptor: a})
}

func TestEveryVectorPassesThroughTheProtocol(t *testing.T) {
	files, err := harness.Find("../vectors")
	if err != nil {
		t.Fatal(err)
	}
	o := harness.Options{Orders: 1, Adaptor: sound(t)}
	for _, file := range files {
		v, err := harness.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if r, err := v.Run(o); err != nil || r.LeftOut != "" {
			t.Errorf("%s: %v %s", file, err, r.LeftOut)
		}
	}
}

var (
	removal = script(remove+`}`, `, "expect": {"canonical": "<a/>"}`)
	refusal = script(`{"do": "edit", "peer": "p", "ops": [{"op": "remove", "path": []}], "error": "top_level"}`, "")
	// In hosting, the key's public half is that of its seed.
	hosting = `{"name": "v", "operation": "session",
		"keys": {"O": {"seed": "` + strings.Repeat("01", 32) + `", "public": "8a88e3dd7409f195fd52db2d3cba5d72ca6709bf1d94121bf3748801b40f6f5c"}},
		"documents": [{"address": "a.example/d.svg@main", "owner": "O", "seed": "<a><b/></a>"}],
		"steps": [
			{"do": "connect", "by": "O", "session": "main", "as": "c", "client": 1},
			{"do": "edit", "connection": "c", "ops": [{"op": "dance"}], "error": "invalid_op"},
			{"do": "edit", "connection": "c", "ops": [{"op": "remove", "path": [0]}]},
			{"do": "level", "session": "main", "key": "O", "level": "write"}]}`
)

func TestAWrongAdaptorFails(t *testing.T) {
	for _, vector := range []string{removal, refusal, hosting} {
		if _, err := runOn(t, sound(t), vector); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ when, old, with, vector, want string }{
		{`"show"`, "<a/>", "<b/>", removal, "canonical form differs"},
		{`"show","id":6`, "<a/>", "<b/>", removal, string(harness.OneHash)},
		{`"version","id":6`, "false", "true", removal, string(harness.OneVersion)},
		{`"version"`, `"snapshot":"01`, `"snapshot":"8100`, removal, "snapshot's encoding"},
		{`"version","id":6`, `"snapshot":"010002`, `"snapshot":"010003`, removal, "client 0 is at clock 3, want 2"},
		{`"version","id":6`, `01000101`, `01000100`, removal, "deleted, but should not be: 0:0\nnot deleted, but should be: 0:1"},
		{`"apply"`, "", `{"failure":"no"}`, removal, "peer p: no"},
		{`"tree"`, `["0:0",""]`, `["0:0",""],["0:0",""]`, removal, "shown twice"},
		{`"tree"`, `["0:0",""]`, `["0:0","0:1"]`, removal, "not shown there"},
		{`"edit"`, "top_level", "cycle", refusal, "want error top_level"},
		{`"edit"`, "", `{"update":""}`, refusal, "it succeeded"},
		{`"host_edit"`, "accepted", "held", hosting, "the status is held"},
		{`"host_edit"`, "relayed", "lost", hosting, "what was relayed"},
		{`"host_level"`, "write", "read", hosting, "level differs"},
	} {
		_, err := runOn(t, tampered(t, c.when, c.old, c.with), c.vector)
		if err == nil || errors.Is(err, errcode.AdaptorFailed) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: got %v, want a failure with %q", c.when, c.with, err, c.want)
		}
	}
}

// The vector expects a refusal of its edit, which no breakdown may pass for.
func TestABrokenAdaptorIsNamed(t *testing.T) {
	for _, c := range []struct{ when, with, want string }{
		{`"edit"`, "crash", "exit status 3"},
		{`"edit"`, "hang", "no answer in 2s"},
		{`"edit"`, "Listening…", "not a JSON object"},
		{`"edit"`, "null", "not a JSON object"},
		{`"edit"`, "{}", `lacks the field "update"`},
		{`"edit"`, `{"update":null}`, `lacks the field "update"`},
		{`"edit"`, `{"update":"xyz"}`, "invalid byte"},
		{`"edit"`, `{"update":"","code":"top_level"}`, `a "code" but no "failure"`},
		{`"hello"`, `{"protocol":1,"name":"n","leaves_out":["sessions"]}`, `leaves_out has "sessions"`},
		{`"hello"`, `{"protocol":1,"name":"n","leaves_out":["toplevel"]}`, `leaves_out has "toplevel"`},
		{`"hello"`, "crash", "exit status 3"},
		{`"hello"`, `{"protocol":2,"name":"later"}`, "got: protocol 2"},
		{`"hello"`, `{"failure":"what?"}`, "got: what?"},
	} {
		a := tampered(t, c.when, "", c.with)
		if c.with == "hang" {
			a.Timeout = 2 * time.Second
		}
		if _, err := runOn(t, a, refusal); !errors.Is(err, errcode.AdaptorFailed) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: got %v, want %q", c.when, c.with, err, c.want)
		}
	}
	for _, command := range [][]string{nil, {"./no such program"}} {
		if _, err := runOn(t, &harness.Adaptor{Command: command}, refusal); !errors.Is(err, errcode.AdaptorFailed) {
			t.Errorf("%q: got %v", command, err)
		}
	}
}

func TestARefusedRequestIsNoBrokenInvariant(t *testing.T) {
	check := func(do string, err error) {
		t.Helper()
		if text := fmt.Sprint(err); !strings.Contains(text, "refused "+do) || !strings.Contains(text, "leaves_out") || strings.Contains(text, "invariant") {
			t.Errorf("%s: got %v", do, err)
		}
	}
	for _, do := range []string{`"tree"`, `"merge"`, `"version"`} {
		a := tampered(t, do, "", `{"failure":"unknown request"}`)
		_, err := runOn(t, a, "moves/two-groups-are-moved-into-each-other")
		check(do, err)
	}
	o := harness.Options{Orders: 2, Adaptor: tampered(t, `"tree"`, "", `{"failure":"unknown request"}`)}
	_, err := harness.Fuzz(t.Context(), harness.FuzzOptions{Options: o, Count: 1, Steps: 5})
	check(`"tree"`, err)
}

func TestARedlineHasNoOrderWithinARun(t *testing.T) {
	const a, b, c = `O: added a [0]`, `O: added b [1]`, `*: added c [2]`
	const last = `{"do": "level", "session": "main", "key": "O", "level": "write"}`
	revision := func(key, name string, at int) string {
		return fmt.Sprintf(`{"key":%q,"kind":"added","name":%q,"path":[%d]}`, key, name, at)
	}
	const owner = "8a88e3dd7409f195fd52db2d3cba5d72ca6709bf1d94121bf3748801b40f6f5c"
	revisions := []string{revision(owner, "a", 0), revision(owner, "b", 1), revision("*", "c", 2), revision(owner, "a", 0)}
	adaptor := tampered(t, `"host_redline"`, "", `{"revisions":[`+strings.Join(revisions, ",")+`]}`)
	for _, test := range []struct {
		lines []string
		holds bool
	}{
		{[]string{a, b, c, a}, true},
		{[]string{b, a, c, a}, true},
		{[]string{a, a, c, b}, false},
		{[]string{a, b, b, c, a}, false},
		{[]string{c, a, b, a}, false},
	} {
		step := `{"do": "redline", "source": "c", "session": "main", "redline": ["` + strings.Join(test.lines, `", "`) + `"]}`
		if _, err := runOn(t, adaptor, strings.Replace(hosting, last, step, 1)); (err == nil) != test.holds {
			t.Errorf("%q: got %v", test.lines, err)
		}
	}
}

func TestAnAdaptorStartsAgainAfterACrash(t *testing.T) {
	a := tampered(t, `"edit"`, "", "crash")
	if _, err := runOn(t, a, removal); err == nil {
		t.Error("the crash went unnoticed")
	}
	if _, err := runOn(t, a, importing(`"expect": {"pending": false}`)); err != nil {
		t.Error(err)
	}
}

func TestWhatIsLeftOutIsReportedApart(t *testing.T) {
	const linked = "placements/no-move-can-follow-the-highest-rank"
	for _, c := range []struct{ part, vector, want string }{
		{"edit", refusal, "edit"},
		{"errors", refusal, "errors"},
		{"top_level", refusal, "top_level"},
		{"host", hosting, "host"},
		{"linked", linked, "linked"},
		{"UPD-15", "hostile/two-inserts-whose-origins-cross", "UPD-15"},
		{"cycle", refusal, ""},
		{"linked", removal, ""},
		{"merge", removal, ""},
		{"tree", removal, ""},
		{"reordering", removal, ""},
	} {
		if r, err := runOn(t, declaring(t, `"leaves_out":["`+c.part+`"]`), c.vector); err != nil || r.LeftOut != c.want {
			t.Errorf("without %s: got %+v, %v; want %q left out", c.part, r, err, c.want)
		}
	}
	if r, err := runOn(t, tampered(t, `"edit"`, "", `{"left_out":"removing"}`), refusal); err != nil || r.LeftOut != "removing" {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestAKnownDifferenceMustShow(t *testing.T) {
	a := declaring(t, `"known_differences":{"v":"it is odd"}`)
	if r, err := runOn(t, a, importing(`"expect": {"pending": true}`)); err != nil || r.KnownDifference != "it is odd" {
		t.Errorf("got %+v, %v", r, err)
	}
	if _, err := runOn(t, a, removal); err == nil || !strings.Contains(err.Error(), "it passes, but") {
		t.Errorf("got %v", err)
	}
}

func TestSearchesHoldAnAdaptorToThisEngine(t *testing.T) {
	searches := map[string]func(harness.Options) (harness.Report, error){
		"random": func(o harness.Options) (harness.Report, error) {
			return harness.Fuzz(t.Context(), harness.FuzzOptions{Options: o, Count: 3, Steps: 15})
		},
		"hostile": func(o harness.Options) (harness.Report, error) {
			return harness.Fuzz(t.Context(), harness.FuzzOptions{Options: o, Count: 3, Steps: 15, Hostile: true})
		},
		"exhaustive": func(o harness.Options) (harness.Report, error) {
			return harness.Exhaust(t.Context(), harness.ExhaustOptions{Options: o, Nodes: 1, Edits: 2, Causal: true})
		},
	}
	for name, search := range searches {
		right := harness.Options{Orders: 2, Adaptor: sound(t)}
		if r, err := search(right); err != nil || r.Histories == 0 {
			t.Errorf("%s: got %+v, %v", name, r, err)
		}
		if _, err := search(harness.Options{Adaptor: declaring(t, `"leaves_out":["apply"]`)}); !errors.Is(err, errcode.LeftOut) {
			t.Errorf("%s: got %v though nothing was checked", name, err)
		}
		// It is wrong alike in every replica, so only the comparison can tell.
		wrong := harness.Options{Orders: 2, Adaptor: tampered(t, `"show"`, "/>", " />")}
		_, err := search(wrong)
		failure, ok := errors.AsType[*harness.Failure](err)
		if !ok || !strings.Contains(err.Error(), string(harness.Agrees)) {
			t.Fatalf("%s: got %v", name, err)
		}
		if _, err := failure.Vector.Run(wrong); err == nil {
			t.Errorf("%s: the vector does not show the fault", name)
		}
		if _, err := failure.Vector.Run(right); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
