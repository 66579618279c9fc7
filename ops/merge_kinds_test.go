package ops_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/xtxp/xtxp/internal/test/sharedtest"
	"github.com/xtxp/xtxp/ops"
)

// edited returns a file with pairs of an old and a new text replaced, once each.
func edited(t *testing.T, file string, pairs ...string) string {
	t.Helper()
	for ; len(pairs) > 0; pairs = pairs[2:] {
		if !strings.Contains(file, pairs[0]) {
			t.Fatalf("the file has no %q", pairs[0])
		}
		file = strings.Replace(file, pairs[0], pairs[1], 1)
	}
	return file
}

const (
	project = `<Project>
  <PropertyGroup>
    <Framework>net8.0</Framework>
    <Nullable>enable</Nullable>
  </PropertyGroup>
  <ItemGroup>
    <Package Include="Serilog" Version="3.0" />
    <Package Include="Dapper" Version="2.1" />
  </ItemGroup>
  <ItemGroup>
    <Package Include="xunit" Version="2.4" />
  </ItemGroup>
</Project>
`
	pairList = `<dict>
  <key>Name</key>
  <string>App</string>
  <key>Fast</key>
  <true/>
  <key>Safe</key>
  <true/>
</dict>
`
	libraries = `<libs>
  <lib>
    <artifactId>io</artifactId>
    <groupId>org.a</groupId>
    <type>jar</type>
    <version>1.0</version>
  </lib>
  <lib>
    <artifactId>net</artifactId>
    <groupId>org.b</groupId>
    <type>jar</type>
    <version>2.0</version>
  </lib>
</libs>
`
	screen = `<Screen xmlns:a="u">
  <Column
      a:width="1"
      a:height="2">
    <Label
        a:id="@+id/top"
        a:size="12"
        a:text="Top" />
    <Gap />
    <Gap />
    <Label
        a:id="@+id/end"
        a:size="12"
        a:text="End" />
  </Column>
</Screen>
`
	chapter = `<!DOCTYPE chapter SYSTEM "c.dtd" [<!ENTITY app "Great App">]>
<chapter>
  <section id="intro">
    <title>Intro</title>
    <para>Start &app; now&#8230; and wait. Then delete <b>three</b>
      of the old files, the ones that you
      no longer need, from the &device; today. See <a href="x">this</a> too.</para>
    <ul>
      <li>One</li>
    </ul>
    <ol/>
  </section>
</chapter>
`
	messages = `<TS>
  <message><source>Open file</source><translation>Öffnen</translation></message>
  <message><source>Save all</source><translation>Alles sichern</translation></message>
</TS>
`
	pages = `<file>
  <page id="p"><cell id="0"/><cell id="1"/></page>
  <page id="q"><cell id="0"/><cell id="1"/></page>
</file>
`
)

type edits = []string

// Each side's edits are replacements in the base, and so are those that give the result.
func TestEditsThatGoTogether(t *testing.T) {
	const polly = "    <Package Include=\"Polly\" Version=\"8.0\" />\n"
	for _, c := range []struct {
		name, base         string
		ours, theirs, both edits // nil for both means ours and then theirs
	}{
		{name: "two packages of one version", base: project, ours: edits{`    <Package Include="Dapper"`, polly + `    <Package Include="Dapper"`},
			theirs: edits{`    <Package Include="Dapper"`, strings.Replace(polly, "Polly", "Moq", 1) + `    <Package Include="Dapper"`}},
		{name: "one package in two places", base: project, ours: edits{"  </ItemGroup>", polly + "  </ItemGroup>"},
			theirs: edits{"<ItemGroup>\n", "<ItemGroup>\n" + polly}, both: edits{"  </ItemGroup>", polly + "  </ItemGroup>"}},
		{name: "two settings", base: project, ours: edits{"  </Prop", "    <A>1</A>\n  </Prop"}, theirs: edits{"  </Prop", "    <B>1</B>\n  </Prop"}},
		{name: "two pairs with one value", base: pairList, ours: edits{"</dict>", "  <key>A</key>\n  <true/>\n</dict>"}, theirs: edits{"</dict>", "  <key>B</key>\n  <true/>\n</dict>"}},
		{name: "one pair removed and the next changed", base: pairList, ours: edits{"  <key>Fast</key>\n  <true/>\n", ""}, theirs: edits{"<true/>\n</dict>", "<false/>\n</dict>"}},
		{name: "two list items", base: chapter, ours: edits{"    </ul>", "      <li>Two</li>\n    </ul>"}, theirs: edits{"    </ul>", "      <li>Three</li>\n    </ul>"}},
		{name: "two first items", base: chapter, ours: edits{"<ol/>", "<ol><li>a</li></ol>"}, theirs: edits{"<ol/>", "<ol><li>b</li></ol>"}, both: edits{"<ol/>", "<ol><li>a</li><li>b</li></ol>"}},
		{name: "two first shapes", base: "<svg><defs/><title>x</title><g/></svg>", ours: edits{"</svg>", `<rect x="1"/></svg>`}, theirs: edits{"</svg>", `<rect x="2"/></svg>`}},
		{name: "two sentences with references", base: chapter, ours: edits{"and wait", "and <em>wait</em>"}, theirs: edits{"Then delete", "Then keep"}},
		{name: "a link's target and its sentence", base: chapter, ours: edits{`"x"`, `"y"`}, theirs: edits{" too.", " as well."}},
		{name: "an image replaced, and another sentence", base: `<p>See <img a="1" b="2"/> here. Then go.</p>`, ours: edits{"Then", "Now"}, theirs: edits{`a="1" b="2"`, `a="3" b="4"`}},
		{name: "a phrase moved into another, and edited", base: `<r><p>One <b>x</b>. Two.</p><p><i>word</i></p></r>`,
			ours: edits{"<i>word</i>", "", "x</b>", "x<i>word</i></b>"}, theirs: edits{"<i>word", "<i>word<!--c-->", "Two", "Three"}},
		{name: "a title and a paragraph", base: chapter, ours: edits{"Intro<", "Start<"}, theirs: edits{"Start &", "Run &"}},
		{name: "a section's id and its text", base: chapter, ours: edits{`"intro"`, `"start"`}, theirs: edits{"today", "soon"}},
		{name: "a new tag and a new child", base: screen, ours: edits{"<Column", "<Row", "</Column", "</Row"}, theirs: edits{"<Gap />", "<Gap />\n    <Rule />"}},
		{name: "a new tag and a child removed", base: screen, ours: edits{"<Column", "<Row", "</Column", "</Row"}, theirs: edits{"    <Gap />\n", ""}},
		{name: "a new id and a child removed", base: chapter, ours: edits{`"intro"`, `"start"`}, theirs: edits{"    <ol/>\n", ""}},
		{name: "a new id on an element of many values", base: "<r><a id='1'\nx='1'\ny='1'\nz='1'/></r>", ours: edits{"id='1", "id='2"}, theirs: edits{"z='1", "z='2"}},
		{name: "a comment in a sentence", base: chapter, ours: edits{"      of the", "<!--c-->\n      of the"}, theirs: edits{"today", "soon"}},
		{name: "a new tag and an attribute", base: screen, ours: edits{"<Label", "<Title"}, theirs: edits{`"Top"`, `"Head"`}},
		{name: "a wrapper and an addition inside", base: project, ours: edits{"  <PropertyGroup>", "<If>\n  <PropertyGroup>", "</Project>", "</If>\n</Project>"},
			theirs: edits{"  <ItemGroup>", "  <Import Project=\"a\" />\n  <ItemGroup>"}},
		{name: "a value of several lines", base: "<a v='1\n2\n3'/>", ours: edits{"1", "0"}, theirs: edits{"3", "4"}},
		{name: "lines of code", base: "<s><![CDATA[\nf(1);\ng(2);\n]]></s>", ours: edits{"1", "3"}, theirs: edits{"2", "4"}},
		{name: "one id in two pages", base: pages, ours: edits{`"1"/>`, `"1"/><cell id="2" x="1"/>`}, theirs: edits{"</page>\n</file>", "<cell id=\"2\" x=\"2\"/></page>\n</file>"}},
		{name: "attributes side by side", base: screen, ours: edits{`a:size="12"`, `a:size="14"`}, theirs: edits{`a:id="@+id/top"`, "a:id=\"@+id/top\"\n        a:bold=\"1\""}},
		{name: "other steps and a new child", base: "<a>\n\t<b/>\n</a>", ours: edits{"\t", "  "}, theirs: edits{"</a>", "\t<c>\n\t\t<d/>\n\t</c>\n</a>"},
			both: edits{"\t<b/>", "  <b/>\n  <c>\n    <d/>\n  </c>"}},
		{name: "emptied and added to", base: "<a>\n <b/>\n</a>", ours: edits{"<a>\n <b/>\n</a>", "<a/>"}, theirs: edits{"</a>", " <c v='1'/>\n</a>"}, both: edits{"<b/>", "<c v='1'/>"}},
		{name: "one cell in two places", base: "<tr>\n<td>a</td>\n<td>b</td>\n<td>c</td>\n</tr>", ours: edits{"<td>b", "<td>yes</td>\n<td>b"}, theirs: edits{"</tr>", "<td>yes</td>\n</tr>"}},
		{name: "two terms with one definition", base: "<dl><dt>A</dt><dd>a</dd><dt>B</dt><dd>b</dd></dl>", ours: edits{"<dl>", "<dl><dt>X</dt><dd>TBD</dd>"}, theirs: edits{"</dl>", "<dt>Y</dt><dd>TBD</dd></dl>"}},
		{name: "two dividers", base: "<L>\n<T w='all_of_it' id='a'/>\n<E w='all_of_it' id='b'/>\n<B w='all_of_it' id='c'/>\n</L>",
			ours: edits{"<E", "<V w='all_of_it' h='1'/>\n<E"}, theirs: edits{"<B", "<V w='all_of_it' h='1'/>\n<B"}},
		{name: "a comment and a node before one", base: "<r>\n<a name='a'/>\n<a name='b'/>\n</r>", ours: edits{"<a name='b", "<!--old-->\n<a name='b"}, theirs: edits{"'a'/>", "'a'/>\n<a name='c'/>"}},
		{name: "a new namespace and a new child", base: `<app xmlns="urn:old"><a>1</a></app>`, ours: edits{"old", "new"}, theirs: edits{"</app>", "<b/></app>"}},
		{name: "a first namespace and an edit", base: `<app><a>1</a></app>`, ours: edits{"<app", `<app xmlns="urn:new"`}, theirs: edits{"1", "2"}},
		{name: "a new value of an entity, and a new use", base: chapter, ours: edits{"Great App", "Best App"}, theirs: edits{"One<", "One &app;<"}},
		{name: "two markers of the watcher", base: "<?xtxp-version A?><r a='1' b='1'/>", ours: edits{" A", " B", "1", "2"}, theirs: edits{" A", " C", "b='1", "b='3"}, both: edits{" A", " B", "1", "2", "1", "3"}},
		{name: "an edit, and a copy with the old values", base: "<l><i><w name='a'><p>1</p><q>x</q></w></i><i><w name='b'><p>1</p><q>y</q></w></i></l>",
			ours: edits{"'b'><p>1", "'b'><p>5"}, theirs: edits{"<q>y", "<q>z", "<i><w name='b'", "<i><w name='c'><p>1</p><q>y</q></w></i><i><w name='b'"}},
		{name: "one commented out and the next deleted", base: "<l><d v='x'/><d v='y'/><d v='z'/></l>", ours: edits{"<d v='x'/>", "<!--<d v='x'/>-->"}, theirs: edits{"<d v='y'/>", ""}},
		{name: "one commented out, and an addition before it", base: "<l><d v='x'/><d v='y'/></l>", ours: edits{"<d v='y'/>", "<d v='n'/><d v='y'/>"}, theirs: edits{"<d v='x'/>", "", "<d v='y'/>", "<!--<d v='y'/>-->"}},
		{name: "not XML", base: "a\nb\nc\n", ours: edits{"a", "<"}, theirs: edits{"c", "&"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := edited(t, c.base, c.both...)
			if c.both == nil {
				want = edited(t, edited(t, c.base, c.ours...), c.theirs...)
			}
			ours, theirs := edited(t, c.base, c.ours...), edited(t, c.base, c.theirs...)
			got, conflicts := merge(c.base, ours, theirs)
			_, swapped := merge(c.base, theirs, ours)
			if conflicts != nil || swapped != nil {
				t.Fatalf("conflicts: %q, and the other way round: %q", conflicts, swapped)
			}
			sameText(t, got, want)
		})
	}
}

func TestEditsThatConflict(t *testing.T) {
	pack := func(version string) string { return `<Package Include="Polly" Version="` + version + "\" />\n    " }
	for _, c := range []struct {
		name, base   string
		ours, theirs edits
		kind         string
	}{
		{"one package, far apart", project, edits{"<Package", pack("7") + "<Package"}, edits{"</ItemGroup>", pack("8") + "</ItemGroup>"}, "duplicate"},
		{"one package in two groups", project, edits{"<Package", pack("7") + "<Package"}, edits{`<Package Include="x`, pack("8") + `<Package Include="x`}, "duplicate"},
		{"one setting, far apart", project, edits{"<Framework>", "<A>1</A>\n<Framework>"}, edits{"</Prop", "<A>2</A>\n</Prop"}, "duplicate"},
		{"another package, and a bump", project, edits{"Dapper", "Marten"}, edits{"2.1", "2.2"}, "removal"},
		{"another artifact, and a bump that git would take", libraries, edits{">io<", ">web<"}, edits{"1.0", "1.1"}, "removal"},
		{"another artifact, and a field removed", libraries, edits{">io<", ">web<"}, edits{"    <type>jar</type>\n", ""}, "removal"},
		{"one label", pairList, edits{"<dict>", "<dict>\n<key>A</key>\n<string>1</string>"}, edits{"</dict>", "<key>A</key>\n<false/>\n</dict>"}, "duplicate"},
		{"a pair removed and changed", pairList, edits{"  <key>Fast</key>\n  <true/>\n", ""}, edits{"<true/>", "<false/>"}, "removal"},
		{"one source", messages, edits{"<TS>", "<TS><message><source>Quit now</source><translation>Ende</translation></message>"},
			edits{"</TS>", "<message><source>Quit now</source><translation>Schluss</translation></message></TS>"}, "duplicate"},
		{"removed, and renamed into another place", `<r><s name="a">Hello</s><s name="m">Mid</s></r>`, edits{`<s name="a">Hello</s>`, ""},
			edits{`<s name="a">Hello</s>`, "", "</r>", `<s name="z">Hello</s></r>`}, "removal"},
		{"removed, and moved", project, edits{"    <Package Include=\"Serilog\" Version=\"3.0\" />\n", ""},
			edits{"    <Package Include=\"Serilog\" Version=\"3.0\" />\n", "", `"2.4" />`, "\"2.4\" />\n<Package Include=\"Serilog\" Version=\"3.0\" />"}, "removal"},
		{"one sentence, around markup and on distant lines", chapter, edits{"Then delete", "Then keep"}, edits{" today", " forever"}, "text"},
		{"one id in one page", pages, edits{`<cell id="0"/>`, `<cell id="2" x="1"/><cell id="0"/>`}, edits{"</page>", `<cell id="2" x="2"/></page>`}, "duplicate id"},
		{"one id in two groups", "<svg>\n<g id='a'/>\n<b/>\n<g id='b'/>\n</svg>", edits{"'a'/>", "'a'><c id='n'/></g>"}, edits{"'b'/>", "'b'><d id='n'/></g>"}, "duplicate id"},
		{"two runs around one node", "<e><arg v='-v'/></e>", edits{"</e>", "<arg v='-D'/><arg v='x'/></e>"}, edits{"</e>", "<arg v='-D'/><arg v='y'/></e>"}, "duplicate"},
		{"one word, far apart", "<m><n>a</n><n>b</n><n>c</n></m>", edits{"<m>", "<m><n>core</n>"}, edits{"</m>", "<n>core</n></m>"}, "duplicate"},
		{"two first translations", "<u><source>Close</source></u>", edits{"</u>", "<target>Zu</target></u>"}, edits{"</u>", "<target>Ende</target></u>"}, "duplicate"},
		{"one name under two tags", "<l><C name='out'/></l>", edits{"<l>", "<l><File name='f'/>"}, edits{"</l>", "<Rolling name='f'/></l>"}, "duplicate"},
		{"one cell of a grid", "<g><i r='0' c='0'><a/></i><i r='1' c='0'><b/></i></g>", edits{"</g>", "<i r='2' c='0'><c/></i></g>"}, edits{"</g>", "<i r='2' c='0'><d/></i></g>"}, "duplicate"},
		{"two new values", "<p><value>1</value></p>", edits{"<value>1</value>", "<ref to='x'/>"}, edits{"<value>1</value>", "<null/>"}, "replacement"},
		{"renumbered and translated", "<b><u id='1'><s>Open</s></u><u id='2'><s>Close</s></u></b>", edits{"Open", "New", "Close</s></u>", "Open</s></u><u id='3'><s>Close</s></u>"},
			edits{"Close</s>", "Close</s><t>Zu</t>"}, "replacement"},
		{"a comment over what is removed", "<r><a name='a'/><a name='b'/><a name='c'/></r>", edits{"<a name='b", "<!--old--><a name='b"}, edits{"<a name='b'/>", ""}, "removal"},
		{"joined and deleted", "<d><p>Back up the data first.</p><p>That is all there is.</p></d>", edits{"</p><p>", " "}, edits{"<p>That is all there is.</p>", ""}, "removal"},
		{"an abbreviation", "<p>The limit is approx. 10 files.</p>", edits{"limit", "minimum"}, edits{"10", "500"}, "text"},
		{"one release on two days", "<l><r v='1.1' on='2020-01-02'/><r v='1.0' on='2020-01-01'/></l>", edits{"<l>", "<l><r v='1.2' on='2020-02-01'/>"}, edits{"<l>", "<l><r v='1.2' on='2020-02-02'/>"}, "duplicate"},
		{"one line, picked and then edited", "<l><a>Old news.</a></l>", edits{"<l>", "<l><a>Handle empty input in the reader too.</a>"}, edits{"<l>", "<l><a>Handle empty input in the reader too. (#12)</a>"}, "duplicate"},
		{"commented out for a like one, and edited", "<l><f><a v='view'/><c v='one'/><d v='geo'/></f></l>", edits{"<f>", "<f><a v='view'/><c v='one'/><d v='tel'/></f><!--<f>", "</l>", "--></l>"}, edits{"one", "two"}, "removal"},
		{"uncommented, and deleted", "<l><!-- <d v='x'/> --><d v='y'/></l>", edits{"<!-- ", "", " -->", ""}, edits{"<!-- <d v='x'/> -->", ""}, "removal"},
		{"added, and edited into the same", "<l><g if='a b'><o>1</o><p>2</p></g></l>", edits{"<l>", "<l><g if='a c'><o>1</o><p>2</p></g>"}, edits{"a b", "a c"}, "duplicate"},
		{"split off and deleted", "<d><p>Back up the data first. Then restart.</p></d>", edits{". T", ".</p><p>T"}, edits{" Then restart.", ""}, "removal"},
		{"replaced by two other tags", "<log><to>x</to><Plain form='m'/></log>", edits{"<Plain form='m'/>", "<Json/>"}, edits{"<Plain form='m'/>", "<Xml/>"}, "replacement"},
		{"commented out in two ways", "<l><d v='x'/><d v='y'/></l>", edits{"<d v='x'/>", "<!-- off: <d v='x'/> -->"}, edits{"<d v='x'/>", "<!--<d v='x'/>-->"}, "replacement"},
		{"commented out, and deleted", "<l><d v='x'/><d v='y'/></l>", edits{"<d v='x'/>", "<!--<d v='x'/>-->"}, edits{"<d v='x'/>", ""}, "removal"},
		{"a name with and without its group", "<l><p><groupId>g</groupId><toolId>a</toolId></p><p><groupId>g</groupId><toolId>b</toolId></p></l>",
			edits{"<l>", "<l><p><toolId>c</toolId></p>"}, edits{"</l>", "<p><groupId>g</groupId><toolId>c</toolId></p></l>"}, "duplicate"},
		{"two pages for one code", "<w><e><code>404</code><page>/404.htm</page></e></w>",
			edits{"<w>", "<w><e><code>500</code><page>/500.htm</page></e>"}, edits{"</w>", "<e><code>500</code><page>/oops.htm</page></e></w>"}, "duplicate"},
		{"a setting with the tag of a group", project, edits{"<Framework>", "<g>1</g>\n<Framework>"}, edits{"</Prop", "<g>2</g>\n</Prop"}, "duplicate"},
		{"a setting with the tag of a shape", project, edits{"<Framework>", "<path>a</path>\n<Framework>"}, edits{"</Prop", "<path>b</path>\n</Prop"}, "duplicate"},
		{"two values of white space", "<r><a>,</a></r>", edits{",", " "}, edits{",", "\t"}, "text"},
		{"a space between words, or none", "<p>a <b>x</b>,<i>y</i></p>", edits{",", " "}, edits{",", ""}, "text"},
		{"the subject of a step, and its option", "<t><copy file='a'/><copy file='b'/><delete dir='tmp' quiet='true'/></t>", edits{"tmp", "src"}, edits{"true", "false"}, "identity"},
		{"the root's attribute", "<?xml version='1.0'?><a v='0'/>", edits{"'0'", "'a--b'"}, edits{"'0'", "'c?>d'"}, "attribute"},
		{"the declaration", "<?xml version='1.0'?><a/>", edits{"'?>", "' standalone='yes'?>"}, edits{"'?>", "' standalone='no'?>"}, "text"},
		{"a character that the encoding lacks", "<?xml version='1.0' encoding='ISO-8859-1'?><a>\xE9</a>", edits{"\xE9", "\xE8"}, edits{"\xE9", "&#x20AC;"}, "text"},
	} {
		t.Run(c.name, func(t *testing.T) {
			sides := []string{edited(t, c.base, c.ours...), edited(t, c.base, c.theirs...)}
			for i := range sides {
				got, conflicts := merge(c.base, sides[i], sides[1-i])
				if len(conflicts) != 1 || !strings.Contains(conflicts[0], ": "+c.kind+": ") || !strings.Contains(got, "\n<<<<<<< ours\n") {
					t.Fatalf("got %q and\n%s", conflicts, got)
				}
				diff(got, got) // it is well-formed
				if declaration, _, ok := strings.Cut(sides[i], "?><a"); ok && !strings.HasPrefix(got, declaration) {
					t.Errorf("the declaration has changed:\n%s", got)
				}
				// Whoever commits the markers is stopped at the next merge, and whoever settles them is not.
				if _, again := merge(sides[i], got, sides[i]); len(again) != 1 || !strings.Contains(again[0], "unresolved") {
					t.Errorf("markers gave %q", again)
				}
				if _, again := merge(got, sides[0], sides[1]); again == nil {
					t.Errorf("a criss-cross merge is clean, from the base\n%s", got)
				}
				if _, again := merge(got, sides[0], sides[0]+"\n"); again != nil {
					t.Errorf("one way of settling it gave %q", again)
				}
			}
		})
	}
}

func TestANewNamespaceReachesTheOtherSideInAnyEncoding(t *testing.T) {
	const base = `<?xml version="1.0" encoding="UTF-16"?><app xmlns="urn:old"><a>é</a></app>`
	encoded := func(pairs ...string) string {
		return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(edited(t, base, pairs...)))
	}
	got, _ := merge(encoded(), encoded("old", "new"), encoded("</app>", "<b/></app>"))
	sameText(t, got, encoded("old", "new", "</app>", "<b/></app>"))
}

func TestAValueOfWhiteSpaceConflicts(t *testing.T) {
	if _, conflicts := merge("<r><v> </v></r>", "<r><v>  </v></r>", "<r><v>\t</v></r>"); len(conflicts) != 1 {
		t.Errorf("got %q", conflicts)
	}
}

func TestAMarkerHoldsWhatACommentCannot(t *testing.T) {
	got, _ := merge("<a>0</a>", "<a>run --fast</a>", "<a>run --safe</a>")
	sameText(t, got, "<?xtxp-conflict text: what follows is our version. Correct that, and delete this note.\n"+
		"<<<<<<< ours\nrun --fast\n=======\nrun --safe\n>>>>>>> theirs\n?>\n<a>run --fast</a>")
}

func TestWhatIsNotXML(t *testing.T) {
	const marked = "<<<<<<< a\n1\n=======\n2\n>>>>>>> b\n"
	for _, c := range []struct{ name, base, ours, theirs, want, conflict string }{
		{"lines", "<a\n", "<b\n", "<c\n", "<<<<<<< ours\n<b\n=======\n<c\n>>>>>>> theirs\n", "line 1: lines"},
		{"git's markers", "<a>\n.\n</a>", "<a>\n" + marked + ".\n</a>", "<a>\n.\n</a>\n", "<a>\n" + marked + ".\n</a>\n", "line 2: unresolved"},
		{"a text about markers", "a\n" + marked + "b", "c\n" + marked + "b", "a\n" + marked + "d", "c\n" + marked + "d", ""},
		{"binary", "\x00a", "\x00b", "\x00c", "\x00b", "/: binary"},
		{"binary on one side", "\x00a", "\x00a", "\x00c", "\x00c", ""},
		{"two repairs that break it", "<a>\n<b>\n.\n.\n</a>", "<a>\n<b/>\n.\n.\n</a>", "<a>\n<b>\n.\n.\n</b></a>", "", "/: creation"},
	} {
		got, conflicts := merge(c.base, c.ours, c.theirs)
		if c.want != "" && got != c.want || !strings.HasPrefix(strings.Join(conflicts, "\n"), c.conflict) || c.conflict == "" && conflicts != nil {
			t.Errorf("%s: got %q and %q", c.name, got, conflicts)
		}
	}
}

func TestSharedMergeCases(t *testing.T) {
	folders := must(filepath.Glob(filepath.Join(sharedtest.Path(t, "cases", "merge"), "*")))
	for _, folder := range folders {
		read := func(name string) string { return string(must(os.ReadFile(filepath.Join(folder, name)))) }
		got, conflicts := merge(read("base"), read("ours"), read("theirs"))
		want, err := os.ReadFile(filepath.Join(folder, "expected"))
		if (err == nil) != (conflicts == nil) || err == nil && got != string(want) {
			t.Errorf("%s: %sgot %q and\n%s", filepath.Base(folder), read("why"), conflicts, got)
		}
	}
}

// Well-formed versions give a well-formed result, which has markers just if there are conflicts.
func FuzzMerge(f *testing.F) {
	for _, file := range []string{project, pairList, libraries, screen, chapter, messages, pages} {
		f.Add(file, strings.Replace(file, "1", "2", 1), strings.Replace(file, "1", "3", 1))
		f.Add(file, strings.Replace(file, "e", "<i>e</i>. A", 9), strings.ReplaceAll(file, "  ", " "))
	}
	f.Add("<a><!--xtxp-conflict move: --><b/>x. Y</a>", "<a>x. <b/>Z</a>", "<a><?xtxp-conflict?>w. Y<b/></a>")
	f.Add("", "<a>1<b/></a>", "<a><b/>2</a>")
	f.Fuzz(func(t *testing.T, base, ours, theirs string) {
		wellFormed := func(xml string) bool {
			return ops.Diff(io.Discard, strings.NewReader(xml), strings.NewReader(xml)) == nil
		}
		var out strings.Builder
		conflicts, err := ops.Merge(&out, strings.NewReader(base), strings.NewReader(ours), strings.NewReader(theirs))
		if err != nil || base != "" && !wellFormed(base) || !wellFormed(ours) || !wellFormed(theirs) || strings.Contains(ours+theirs, "\x00") {
			return
		}
		if got := out.String(); !wellFormed(got) || conflicts != nil && !strings.Contains(got, "xtxp-conflict") {
			t.Fatalf("got %q and %q", got, conflicts)
		}
	})
}

func TestConflictsWithinEachOtherStayInProportion(t *testing.T) {
	const depth = 2000
	nested := func(word string) string {
		return strings.Repeat("<p>The "+word+" text. ", depth) + strings.Repeat("</p>", depth)
	}
	got, conflicts := merge(nested("old"), nested("new"), nested("other"))
	if len(conflicts) < depth/2 || len(got) > 100*len(nested("old")) {
		t.Errorf("%d conflicts took %d bytes", len(conflicts), len(got))
	}
}
