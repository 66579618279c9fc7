package main

import (
	"encoding/hex"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
)

const (
	boardOps  = `[{"op":"set","path":["shapes"],"key":"a","value":{"x":1},"as":"map"},{"op":"insert_text","path":[""],"offset":0,"text":"hi"}]`
	boardJSON = `{"":"hi","shapes":{"a":{"x":1}}}` + "\n"
	dragOps   = `[{"op":"set","path":["shapes","a"],"key":"x","value":2}]`
)

func board(t *testing.T) string {
	t.Helper()
	return tempFile(t, "board.update", mustCLI(t, boardOps, "edit", "--ops", "-"))
}

func wantOutput(t *testing.T, want, stdin string, args ...string) {
	t.Helper()
	if got := mustCLI(t, stdin, args...); got != want {
		t.Errorf("xtxp %s:\n got %q\nwant %q", strings.Join(args, " "), got, want)
	}
}

func TestADocumentWithNoXML(t *testing.T) {
	file := board(t)
	drag := mustCLI(t, dragOps, "edit", "--ops", "-", file)
	wantOutput(t, boardJSON, "", "export", "--json", file)
	wantOutput(t, `"hi"`+"\n", "", "export", "--json", "--root", "", file)
	wantOutput(t, `{"a":{"x":2}}`+"\n", mustCLI(t, drag, "compact", file, "-"), "export", "--json", "--root", "shapes", "-")
	if before, after := mustCLI(t, "", "hash", "--full", file), mustCLI(t, drag, "hash", "--full", file, "-"); before[:64] == after[:64] {
		t.Errorf("the full hash stayed %s", before)
	}
	for command, message := range map[string]string{
		"export":                      "shapes (a map) (--root chooses an XML root, and --json",
		"export --canonical":          "--json",
		"export --select //a":         "--json",
		"export --root shapes":        `the root "shapes" is a map`,
		"export --json --root absent": `its 2 roots are ["" "shapes"]`,
		"hash":                        "--full",
		"hash --root shapes":          "--full",
		"edit --ops - --root shapes":  `a path such as`,
	} {
		wantFailure(t, exitFailed, message, "[]", append(strings.Fields(command), file)...)
	}
}

func TestExportSelect(t *testing.T) {
	update := mustCLI(t, `<r xmlns="urn:d" xmlns:a="urn:a" xmlns:unused="urn:u"><!--c--><e a:k="&lt;">t&amp;<a:f/></e><e/></r>`, "import", "-")
	for xpath, want := range map[string]string{
		"//e":              `<e xmlns="urn:d" xmlns:a="urn:a" a:k="&lt;">t&amp;<a:f/></e>` + "\n" + `<e xmlns="urn:d"/>` + "\n",
		"//@a:k|//text()":  "<\nt&\n",
		"//comment()":      "<!--c-->\n",
		"count(//e) div 4": "0.5\n",
		"-1 div 0":         "-Infinity\n",
		"not(//e)":         "false\n",
		"//absent":         "",
	} {
		wantOutput(t, want, update, "export", "--select="+xpath, "-")
	}
	wantFailure(t, exitFailed, "invalid_xpath", update, "export", "--select", "", "-")
}

func httpGet(t *testing.T, url, etag string) (status int, header http.Header, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http"+strings.TrimPrefix(url, "ws"), nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("If-None-Match", etag)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, response.Header, string(data)
}

func TestServeADocumentWithNoXML(t *testing.T) {
	data, file := filepath.Join(t.TempDir(), "data"), board(t)
	s := startServe(t, data, file)
	_, first, body := httpGet(t, s.sync+"&format=json", "")
	if body != boardJSON || first.Get("Content-Type") != "application/json" {
		t.Errorf("got %s as %v", body, first)
	}
	if status, _, _ := httpGet(t, s.sync+"&format=json", first.Get("ETag")); status != http.StatusNotModified {
		t.Errorf("unchanged: %d", status)
	}

	dragged := strings.Replace(boardJSON, "1", "2", 1)
	draft := strings.TrimSpace(mustCLI(t, "", "fork", "--key", s.owner, s.url, "draft"))
	wantOutput(t, dragged, dragOps, "peer", "--key", s.owner, "--ops", "-", "ws://"+draft)
	wantOutput(t, dragged, "", "sessions", "preview", "--key", s.owner, s.url, "draft")
	if got := mustCLI(t, "", "sessions", "redline", "--key", s.owner, s.url, "draft"); !strings.HasSuffix(got, `  key_set ["shapes","a"] "x" 1 -> 2`+"\n") {
		t.Errorf("the redline is %s", got)
	}
	mustCLI(t, "", "sessions", "merge", "--key", s.owner, s.url, "draft")
	s.stop()

	copied := filepath.Join(t.TempDir(), "copy")
	mustCLI(t, "", "copy", data, copied)
	s = startServe(t, copied, "--key", s.owner)
	_, token, _ := strings.Cut(s.sync, "?")
	permalink := strings.TrimSuffix(s.url, "board@main") + strings.TrimPrefix(first.Get("Content-Location"), "./")
	for url, want := range map[string]string{
		s.sync + "&format=json":             dragged,
		s.sync + "&format=json&root=shapes": `{"a":{"x":2}}`,
		s.sync + "&format=full_hash":        mustCLI(t, "", "peer", "--print", "full-hash", s.sync)[:64] + "\n",
		permalink + "&" + token:             boardJSON,
		s.sync:                              "format=json",
		s.sync + "&format=json&root=absent": "no_root",
		s.sync + "&format=yaml":             "invalid_request",
		s.url + "?format=json":              "no_read_access",
		s.url + "?format=full_hash":         "no_read_access",
	} {
		if _, _, got := httpGet(t, url, ""); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", url, got, want)
		}
	}
	wantFailure(t, exitFailed, "print json", "", "peer", "--print", "hash", s.sync)
}

// Yrs 0.28.2 wrote the weak links, and @y/y 14.0.0-rc.29 the text that stands directly in an element.
func TestAHostAdmitsWhatOtherProgramsWrite(t *testing.T) {
	for update, want := range map[string]string{
		"010509002801016d016b017701762701016d046c696e6b0704090008010161027701787701798809030177017a2701016d0571756f746507050902090300": `"link":null`,
		"010409000701056e6f746573030170040009000548656c6c6f8709050302627284090605776f726c6400":                                         `<p>Hello<br></br>world</p>`,
	} {
		data, err := hex.DecodeString(update)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range []string{board(t), tempFile(t, "linked.svg", servedDrawing)} {
			s := startServe(t, t.TempDir(), file)
			mustCLI(t, string(data), "peer", "--client", "9", "--send", "-", "--print", "none", s.sync)
			if got := mustCLI(t, "", "peer", "--print", "json", s.sync); !strings.Contains(got, want) {
				t.Errorf("got %s, want %s in it", got, want)
			}
			s.stop()
		}
	}
}

func TestARedlineShowsWhatIsBesideTheXML(t *testing.T) {
	s := startServe(t, t.TempDir(), tempFile(t, "a.svg", servedDrawing))
	draft := strings.TrimSpace(mustCLI(t, "", "fork", "--key", s.owner, s.url, "draft"))
	mustCLI(t, `[{"op":"append","path":["notes"],"values":[{"by":"Ana"}],"as":"map"},{"op":"set_attr","path":[0],"name":"x","value":"1"}]`,
		"peer", "--key", s.owner, "--ops", "-", "ws://"+draft)
	const want = `  attr_set rect [0] x "" -> "1"` + "\n" + `  delta ["notes"] [{"insert":[{"by":"Ana"}]}]` + "\n"
	if _, got, _ := strings.Cut(mustCLI(t, "", "sessions", "redline", "--key", s.owner, s.url, "draft"), "\n"); got != want {
		t.Errorf("the redline is\n%s", got)
	}
}
