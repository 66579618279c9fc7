package ops_test

import (
	"strings"
	"testing"
)

func TestTwoFirstElementsAtOneSpot(t *testing.T) {
	const record = "<p>\n<group>a</group>\n<item>b</item>\n<version>1</version>\nHERE</p>\n"
	const lists = "<p>\n<map>a</map>\n<map>b</map>\nHERE</p>\n"
	for _, c := range []struct {
		name, base, ours, theirs string
		clean                    bool
	}{
		{"a container in a record", record, "<build><to>x</to></build>", "<build><in>y</in></build>", false},
		{"one with a name in a record", record, "<org><name>Acme</name></org>", "<org><name>Acme Inc</name><url>u</url></org>", false},
		{"a setting among lists", lists, "<session><timeout>30</timeout></session>", "<session><timeout>60</timeout></session>", false},
		{"an attribute among lists", lists, `<sdk min="21"/>`, `<sdk min="26"/>`, false},
		{"a title among paragraphs", "<note>\nHERE<p>Read on.</p>\n<p>Stop now.</p>\n</note>\n", "<title>Windows</title>", "<title>Other systems</title>", false},
		{"two that are named apart", lists, `<color name="red">#f00</color>`, `<color name="blue">#00f</color>`, true},
		{"the first items of a list", "<ul>\nHERE</ul>\n", "<li>Buy milk</li>", "<li>Call home</li>", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			with := func(line string) string { return strings.Replace(c.base, "HERE", line, 1) }
			got, conflicts := merge(with(""), with(c.ours+"\n"), with(c.theirs+"\n"))
			if (conflicts == nil) != c.clean || !strings.Contains(got, c.ours) || !strings.Contains(got, c.theirs) {
				t.Errorf("conflicts %q in\n%s", conflicts, got)
			}
		})
	}
}

func TestASplitOrJoinedParagraphKeepsAnEditOfAnotherSentence(t *testing.T) {
	const whole = `<doc>
<p>In principle it builds on every system
that has <b>make</b>. It is not yet reliable.
It has been much improved, but still
fails at random
on some machines and not on others.
You may prefer to build it in a container.</p>
</doc>
`
	split := edited(t, whole, "reliable.\nIt has", "reliable.</p>\n<p>It has")
	for _, pair := range [][2]string{{whole, split}, {split, whole}} {
		base, recut := pair[0], pair[1]
		edit := []string{"a container", "a virtual machine"}
		for _, sides := range [][2]string{{recut, edited(t, base, edit...)}, {edited(t, base, edit...), recut}} {
			got, conflicts := merge(base, sides[0], sides[1])
			if conflicts != nil {
				t.Fatalf("conflicts %q in\n%s", conflicts, got)
			}
			sameText(t, got, edited(t, recut, edit...))
		}
		// Joined, the two would still blend one sentence.
		if got, conflicts := merge(base, edited(t, recut, "much improved", "rewritten"), edited(t, base, "not on others", "never on ours")); conflicts == nil {
			t.Errorf("no conflict in\n%s", got)
		}
	}
}
