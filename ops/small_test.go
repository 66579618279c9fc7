package ops_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/ops"
	"github.com/xtxp/xtxp/tree"
)

// smallFile draws from so few parts that any two files share many of them, with
// repeated ids, rebound prefixes and every kind of node.
func smallFile(doctypes ...string) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		one := func(parts ...string) string { return rapid.SampledFrom(parts).Draw(t, "part") }
		misc := func() string { return one("", "", "<!--1-->", "<?p 1?><!--2-->", "<!--2--><!--1-->") }
		attrs := func() string {
			return one("", ` id="1"`, ` id="2"`, "") + one("", ` x="1"`, ` x='2' y='1'`) + one("", "", ` p:x="1"`, ` q:x="1"`)
		}
		xml := one("", `<?xml version="1.0"?>`) + misc() + one(doctypes...) + misc() +
			"<r" + one(` xmlns:p="u" xmlns:q="v"`, ` xmlns:q="u" xmlns:p="u" xmlns:z="w"`) + attrs() + ">"
		open := []string{"r"}
		for range rapid.IntRange(0, 14).Draw(t, "nodes") {
			switch step := one("open", "leaf", "close", "open"); {
			case step == "open":
				open = append(open, one("a", "b", "p:a", "q:a"))
				xml += "<" + open[len(open)-1] + one("", "", "", ` xmlns="u"`, ` xmlns=""`, ` xmlns:p="v"`) + attrs() + ">"
			case step == "close" && len(open) > 1:
				xml, open = xml+"</"+open[len(open)-1]+">", open[:len(open)-1]
			default:
				xml += one(" ", "\n", "one ", "two", "]]&gt;", "<a/>", "<![CDATA[]]>", "<![CDATA[one]]>", "<!--one-->", "<?p one?>")
			}
		}
		for ; len(open) > 0; open = open[:len(open)-1] {
			xml += "</" + open[len(open)-1] + ">"
		}
		return xml + misc()
	})
}

func TestAnySmallFiles(t *testing.T) {
	file := smallFile("", "<!DOCTYPE r>", "<!DOCTYPE r []>")
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := file.Draw(t, "a"), file.Draw(t, "b"), file.Draw(t, "c")
		sameXML(t, must(patch(a, diff(a, b))), b)
		for _, sides := range [][2]string{{a, b}, {b, a}, {b, b}} {
			got, conflicts := merge(a, sides[0], sides[1])
			sameXML(t, got, b)
			if len(conflicts) > 0 {
				t.Fatalf("conflicts: %q", conflicts)
			}
		}
		got, _ := merge(a, b, c)
		load(got)
		got, _ = merge("", b, c)
		load(got)
	})
}

func TestAnySmallFilesOnAReplica(t *testing.T) {
	file := smallFile("")
	rapid.Check(t, func(t *rapid.T) {
		d := loadAs(file.Draw(t, "first"), rapid.SampledFrom(profiles).Draw(t, "profile"))
		b, c := file.Draw(t, "b"), file.Draw(t, "c")
		must(ops.ApplyFile(d, strings.NewReader(b)))
		sameXML(t, export(d), b)
		must(ops.ApplyPatch(d, strings.NewReader(diff(b, c))))
		sameXML(t, export(d), c)
	})
}

func TestAFileDeletesNoEmbed(t *testing.T) {
	d := load(`<p>one two three</p>`)
	var text tree.Text
	must(d.Update(func(tx *doc.Tx) error {
		text, _ = tx.Child(tx.Root(), 0).Text()
		return tx.InsertEmbed(text, 5, map[string]any{"image": "a.png"}, nil)
	}))
	must(ops.ApplyFile(d, strings.NewReader(`<p>one three!</p>`)))
	check(d.View(func(v *tree.View) error {
		if got := v.Text(text); strings.Replace(got, "\uFFFC", "", 1) != "one three!" || got == "one three!" {
			t.Errorf("got %q", got)
		}
		return nil
	}))
}
