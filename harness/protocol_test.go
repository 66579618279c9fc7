package harness

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"testing"
)

func adaptorsPage(t testing.TB) string {
	t.Helper()
	page, err := os.ReadFile("../docs/adaptors.md")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(page), "\r\n", "\n")
}

// transcript returns the requests and the answers of the page's example.
func transcript(t testing.TB) (requests, answers string) {
	for _, m := range regexp.MustCompile(`(?m)^([<>]) (\{.*\n)`).FindAllStringSubmatch(adaptorsPage(t), -1) {
		if m[1] == ">" {
			requests += m[2]
		} else {
			answers += m[2]
		}
	}
	return requests, answers
}

func TestThePageHasEveryRequestWithItsAnswer(t *testing.T) {
	page := adaptorsPage(t)
	for do, fields := range answerFields {
		row := regexp.MustCompile("(?m)^\\| [^|]*`"+do+"`[^|]* \\|[^|]*\\|(.*)\n").FindAllStringSubmatch(page, -1)
		if row == nil {
			t.Errorf("the page lacks %s", do)
			continue
		}
		for field := range strings.FieldsSeq(fields) {
			if !strings.Contains(row[len(row)-1][1], "`"+field+"`") {
				t.Errorf("the page's answer to %s lacks %s", do, field)
			}
		}
	}
}

func TestThePagesTranscriptIsTrue(t *testing.T) {
	requests, want := transcript(t)
	var got strings.Builder
	if err := Serve(strings.NewReader(requests), &got); err != nil || want == "" || got.String() != want {
		t.Errorf("got %v and\n%s", err, &got)
	}
}

// FuzzAnswer checks that whatever passes for an answer has the fields that its readers rely on.
func FuzzAnswer(f *testing.F) {
	_, answers := transcript(f)
	for line := range strings.Lines(answers + `{"status":"held","serial":1,"level":"read","expires":1,"key":"*","found":true,"xml":""}`) {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		for do, complete := range map[string]func(answer) bool{
			"show":         func(a answer) bool { return a.Canonical != nil },
			"export":       func(a answer) bool { return a.XML != nil },
			"find":         func(a answer) bool { return a.Found != nil },
			"version":      func(a answer) bool { return a.Pending != nil },
			"tree":         func(a answer) bool { return checkPreorder(a.Nodes) != nil || a.Nodes != nil },
			"host_feed":    func(a answer) bool { return a.Host != nil },
			"host_info":    func(a answer) bool { return a.Host.Status != nil && a.Host.Serial != nil },
			"verify_token": func(a answer) bool { return a.Host.Level != nil && a.Host.Expires != nil && a.Host.Key != nil },
		} {
			a, err := parseAnswer(do, line)
			if err == nil && a.refusal() == nil && a.LeftOut == "" && !complete(a) {
				t.Errorf("%s: %q is taken for an answer", do, line)
			}
		}
	})
}

// FuzzServe checks that each line gets one answer, whatever it holds.
func FuzzServe(f *testing.F) {
	requests, _ := transcript(f)
	f.Add([]byte(requests))
	const host = `{"do":"host","id":1,"address":"a.example/d@main","key":"8a88e3dd7409f195fd52db2d3cba5d72ca6709bf1d94121bf3748801b40f6f5c"}` + "\n"
	for do := range answerFields {
		bare := `{"do":"` + do + `","id":1}`
		f.Add([]byte(bare + "\n" + host + bare + "\n" + `{"do":"open","id":1,"client":1}` + "\n" + bare + "\n" + `{"do":"import","id":1,"xml":"<a/>"}` + "\n" + bare))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		var output bytes.Buffer
		if err := Serve(bytes.NewReader(input), &output); err != nil {
			t.Fatal(err)
		}
		lines := 0
		for line := range bytes.Lines(input) {
			lines += min(len(bytes.TrimSpace(line)), 1)
		}
		if got := bytes.Count(output.Bytes(), []byte{'\n'}); got != lines {
			t.Errorf("%d lines got %d answers", lines, got)
		}
	})
}

func TestEveryErrorThatAVectorExpectsOfAReplicaIsAPart(t *testing.T) {
	files, err := Find("../vectors")
	if err != nil {
		t.Fatal(err)
	}
	expected := regexp.MustCompile(`"error": "([a-z_]+)"`)
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if bytes.Contains(data, []byte(`"operation": "session"`)) {
			continue
		}
		for _, m := range expected.FindAllSubmatch(data, -1) {
			if err := checkParts([]string{string(m[1])}); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
}
