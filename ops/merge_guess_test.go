package ops_test

import (
	"fmt"
	"strings"
	"testing"
)

// list returns a root with a record for each line of values, which are separated by commas.
func list(record string, lines ...string) string {
	var b strings.Builder
	for _, line := range lines {
		var values []any
		for value := range strings.SplitSeq(line, ",") {
			values = append(values, value)
		}
		fmt.Fprintf(&b, record+"\n", values...)
	}
	return "<list>\n" + b.String() + "</list>\n"
}

const (
	form      = `<form count="%s">%s</form>`
	message   = "<message>\n<at line='%s'/>\n<source>%s</source>\n<target>%s</target>\n</message>"
	lint      = "<check name='Find'>\n<set name='level' to='%s'/>\n<set name='text' to='%s'/>\n<set name='hint' to='%s'/>\n</check>"
	view      = `<View width="%s" height="fit" text="@%s" align="left" tag="%s"/>`
	row       = "<tr><td>%s</td><td>%s</td></tr>"
	wideRow   = "<tr><td>%s</td><td>%s</td><td>%s</td></tr>"
	button    = "<item>\n<button name='%s'>\n<set name='on'>\n<b>%s</b>\n</set>\n<set name='text'>\n<s>%s</s>\n</set>\n</button>\n</item>"
	filter    = "<filter><on>%s</on><for>%s</for><rank>%s</rank><by>app</by></filter>"
	change    = "<change id='%s'>\n<alter table='%s'>\n<column name='%s' type='int'/>\n</alter>\n<note>x</note>\n</change>"
	errorPage = "<error-page>\n<error-code>%s</error-code>\n<location>%s</location>\n</error-page>"
	widget    = "<widget class='Button' name='%s'><set name='on'><b>%s</b></set></widget>"
	library   = "<lib>\n<groupId>org.a</groupId>\n<artifactId>%s</artifactId>\n<version>1</version>\n<cpu>%s</cpu>\n</lib>"
)

// Where nothing but likeness says that an element is still the same one, no edit of the other side may reach it.
func TestAnEditLandsOnNoGuess(t *testing.T) {
	for _, c := range []struct {
		name, record       string
		base, ours, theirs string // records are separated by semicolons
	}{
		{"an attribute that names one of two", form, "one,a file;many,files", "few,a file;many,files", "one,the file;many,files"},
		{"a title", message, "1,Open,Auf;2,Delete the old file,", "1,Open,Auf;2,Restore the old file,", "1,Open,Auf;2,Delete the old file,Weg"},
		{"a look-alike", lint, "low,TODO,Do it;low,exit,Return;low,print,Log", "low,sleep,Wait;low,exit,Return;low,print,Log", "high,TODO,Do it;low,exit,Return;low,print,Log"},
		{"a look-alike and a move", view, "1,a,x;1,b,x;1,c,x;1,d,x", "1,n,x;1,b,x;1,c,x;1,d,x", "1,b,x;1,c,x;1,d,x;1,a,x"},
		{"a look-alike that the other side has beside the old one", view, "1,a,x;1,b,x;1,c,x;1,d,x", "1,a,x;1,b,x;1,n,x;1,d,x", "1,a,x;1,b,x;1,c,x;2,d,x;1,n,x"},
		{"a value that only one has, in a field that repeats", filter, "view,web,1;send,web,1;view,map,1", "view,web,1;send,web,1;view,call,1", "view,web,1;send,web,1;view,map,2"},
		{"the code of the only record", errorPage, "404,/a", "500,/a", "404,/b"},
		{"an attribute that names the only one", form, "one,a file", "few,a file", "one,the file"},
		{"the title of the only record", message, "1,Delete,Weg", "1,Restore,Weg", "1,Delete,Fort"},
		{"the sentences that lead the only record", message, "1,Saved. Go on?,Weg", "1,Lost. Go on?,Weg", "1,Saved. Go on?,Fort"},
		{"another kind of subject in the only record", "<page><%s>%s</%[1]s><to>%[3]s</to></page>", "code,404,/a", "type,Fault,/a", "code,404,/b"},
		{"the name of the only container", widget, "open,1", "save,1", "open,0"},
		{"the name of one of two containers", widget, "open,1;quit,1", "save,1;quit,1", "open,0;quit,1"},
		{"a paragraph in other words, and a move", "<p>%s</p>", "First of all wait.;The user reads a file.", "Go.;Then cache reads a file.", "The user reads a file.;First of all wait."},
		{"another name and another text", button, "open,1,Open;save,1,Save;quit,1,Quit", "open,1,Open;send,1,Send;quit,1,Quit", "open,1,Open;save,0,Save;quit,1,Quit"},
	} {
		t.Run(c.name, func(t *testing.T) {
			file := func(records string) string { return list(c.record, strings.Split(records, ";")...) }
			for _, sides := range [][2]string{{c.ours, c.theirs}, {c.theirs, c.ours}} {
				if got, conflicts := merge(file(c.base), file(sides[0]), file(sides[1])); conflicts == nil {
					t.Fatalf("no conflict in\n%s", got)
				}
			}
		})
	}
}

func TestRecordsWithoutKeysAreKnownByWhatTellsThemApart(t *testing.T) {
	for _, c := range []struct {
		name, record             string
		base, ours, theirs, want string
	}{
		{"an edit, and a copy with the old values", view, "1,a,x;2,b,x;1,c,x", "1,a,x;2,n,x;5,b,x;1,c,x", "1,a,x;2,b,y;1,c,x", "1,a,x;2,n,x;5,b,y;1,c,x"},
		{"the same, named further inside", lint, "low,a,x;low,b,x;low,c,x", "low,a,x;low,n,x;high,b,x;low,c,x", "low,a,x;low,b,y;low,c,x", "low,a,x;low,n,x;high,b,y;low,c,x"},
		{"two cells after the first", wideRow, "Linux,new,arm;Mac,old,ppc", "Linux,next,arm;Mac,old,ppc", "Linux,new,mips;Mac,old,ppc", "Linux,next,mips;Mac,old,ppc"},
		{"a place and a colour", `<pin x="%s" y="%s" colour="%s"/>`, "1,2,red;3,4,blue;5,6,tan", "7,2,red;3,4,blue;5,6,tan", "1,2,pink;3,4,blue;5,6,tan", "7,2,pink;3,4,blue;5,6,tan"},
		{"an offset and a colour", `<stop at="%s" colour="%s"/>`, "0,red;5,blue;9,tan", "1,red;5,blue;9,tan", "0,pink;5,blue;9,tan", "1,pink;5,blue;9,tan"},
		{"a line number and a translation", message, "1,Open,Auf;2,Shut,Zu", "2,Open,Auf;3,Shut,Zu", "1,Open,Los;2,Shut,Zu", "2,Open,Los;3,Shut,Zu"},
		{"one new title on both sides", message, "1,Open,Auf;2,Shut,Zu", "1,Open it,Auf;2,Shut,Zu", "1,Open it,Los;2,Shut,Zu", "1,Open it,Los;2,Shut,Zu"},
		{"a new title where git is clean", "<m>\n<s>%s</s>\n<n/>\n<t>%s</t>\n</m>", "Open all,Auf;Shut,Zu", "Open any,Auf;Shut,Zu", "Open all,Los;Shut,Zu", "Open any,Los;Shut,Zu"},
		{"two sizes of the only record", "<size><w>%s</w><h>%s</h></size>", "1,2", "3,2", "1,4", "3,4"},
		{"a version in the only record", errorPage, "net6.0,/a", "net8.0,/a", "net6.0,/b", "net8.0,/b"},
		{"two attributes of the only setting", `<server host="%s" port="%s"/>`, "near,1", "far,1", "near,2", "far,2"},
		{"the only container under its name", `<w class="%s" name="n"><set on="%s"/></w>`, "flat,1", "round,1", "flat,0", "round,0"},
		{"one of two sentences rewritten", "<p>%s. %s.</p>", "Wait for it,Go on until the end of the day;A,B", "Never stay long here,Go on until the end of the day;A,B", "Wait for it,Go on until the end of the week;A,B", "Never stay long here,Go on until the end of the week;A,B"},
		{"a new name alone", button, "open,1,Open;save,1,Save", "open,1,Open;keep,1,Save", "open,1,Open;save,0,Save", "open,1,Open;keep,0,Save"},
		{"a removed record, and a new one with its settings", button, "a,1,A;b,2,B;c,3,C;d,4,D", "a,1,A;c,3,C;d,5,D", "a,1,A;c,3,C;d,4,D;n,2,B2", "a,1,A;c,3,C;d,5,D;n,2,B2"},
		{"a removed record, and a look-alike elsewhere", view, "1,a,x;1,b,x;1,c,x;1,d,x", "1,b,x;1,c,x;1,d,x;1,n,x", "1,b,x;1,c,y;1,d,x", "1,b,x;1,c,y;1,d,x;1,n,x"},
		{"two new rows with equal cells", wideRow, "a,1,x;b,1,x;c,1,x", "a,1,x;d,1,x;b,1,x;c,1,x", "a,1,x;b,1,x;c,1,x;e,1,x", "a,1,x;d,1,x;b,1,x;c,1,x;e,1,x"},
		{"a part that a new record seems to take", change, "a,t1,a;b,t2,b;c,t3,c", "a,t7,a;b,t2,b;c,t3,c;d,t4,d", "a,t7,a;n,t1,n;c,t3,c", "a,t7,a;n,t1,n;c,t3,c;d,t4,d"},
	} {
		t.Run(c.name, func(t *testing.T) {
			file := func(records string) string { return list(c.record, strings.Split(records, ";")...) }
			for _, sides := range [][2]string{{c.ours, c.theirs}, {c.theirs, c.ours}} {
				got, conflicts := merge(file(c.base), file(sides[0]), file(sides[1]))
				if conflicts != nil {
					t.Fatalf("conflicts: %q", conflicts)
				}
				sameText(t, got, file(c.want))
			}
		})
	}
}

func TestATableKeepsItsColumns(t *testing.T) {
	base, wide := list(row, "Linux,yes", "Mac,no"), list(wideRow, "Linux,yes,arm", "Mac,no,ppc")
	for name, theirs := range map[string]string{
		"a row":                 list(row, "Linux,yes", "Mac,no", "BSD,no"),
		"a column, partly same": list(wideRow, "Linux,yes,arm", "Mac,no,x86"),
	} {
		if got, conflicts := merge(base, wide, theirs); conflicts == nil {
			t.Errorf("a column and %s gave\n%s", name, got)
		}
	}
}

func TestNamesakesShowWhatElseIsPartOfTheKey(t *testing.T) {
	records := strings.Split("a,x;b,x;c,x;d,x;e,x;f,x;g,x;h,x;i,x;j,x;io,arm;io,ppc", ";")
	base := list(library, records...)
	with := func(first, last []string) string { return list(library, append(append(first, records...), last...)...) }
	got, _ := merge(base, with(edits{"net,arm"}, nil), with(nil, edits{"net,ppc"}))
	sameText(t, got, with(edits{"net,arm"}, edits{"net,ppc"}))
}

func TestIDsThatRepeatAreCompletedByTheFirstField(t *testing.T) {
	const set = "<set id='%s' author='%s'>\n<run/>\n</set>"
	base, ours := list(set, "1,ann", "1,bob", "2,ann"), list(set, "1,ann", "1,bob", "3,bob", "2,ann")
	got, _ := merge(base, ours, list(set, "1,ann", "1,bob", "2,ann", "3,ann"))
	sameText(t, got, list(set, "1,ann", "1,bob", "3,bob", "2,ann", "3,ann"))

	if got, conflicts := merge(base, ours, edited(t, base, "</list>", "<set id='3' author='bob'/></list>")); conflicts == nil {
		t.Errorf("one id by one author gave\n%s", got)
	}
}

func TestOneCommentInTwoLayouts(t *testing.T) {
	const base = "<r>\n <a name='a'>\n  <b/>\n </a>\n <a name='b'/>\n</r>"
	ours := edited(t, base, "<a name='a'>", "<!--\n <a name='a'>", "</a>", "</a>\n -->")
	got, conflicts := merge(base, ours, strings.ReplaceAll(ours, "\n ", "\n\t"))
	if conflicts != nil || strings.Count(got, "<!--") != 1 {
		t.Errorf("got %q and\n%s", conflicts, got)
	}
}
