package doc_test

import (
	"bytes"
	"encoding/hex"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

// weakLinks are whole states that Yrs 0.28.2 wrote with its feature "weak". The root "links" holds a link
// to a map's entry, or quotations of an array or a text: bounded, and open at the end, the start and both.
// The comments say what Yrs resolves them to.
var weakLinks = []struct {
	name   string
	links  int
	v1, v2 string
}{
	{
		name: "root entry", links: 1, // entry=value
		v1: "010201002801016d016b01770576616c75652701056c696e6b7305656e7472790704010000",
		v2: "00000101000003280027110c6d6b6c696e6b73656e74727941004500010101070101010200770576616c756504010000",
	},
	{
		name: "root array", links: 5, // array1=b,c array2=b array3=c,d array4=a,b array5=a,b,c,d
		v1: "0109010008010161017701618801000177016288010101770163880102017701642701056c696e6b73066172726179310705010101022701056c696e" +
			"6b7306617272617932070401012701056c696e6b73066172726179330735010201612701056c696e6b73066172726179340729016101022701056c69" +
			"6e6b7306617272617935073d0161016100",
		v2: "000002410203000300000508008802274c3c616c696e6b736172726179316c696e6b736172726179326c696e6b73617272617933616c696e6b736172" +
			"72617934616c696e6b736172726179356161010506050605060105060105064100010102470302410201090077016177016277016377016405010101" +
			"020401013501022901023d00",
	},
	{
		name: "root text", links: 4, // text1=bc text2=cd text3=ab text4=abcd
		v1: "010801000401017401618401000162840101016384010201642701056c696e6b730574657874310701010101032701056c696e6b7305746578743207" +
			"35010201742701056c696e6b73057465787433072d017401012701056c696e6b73057465787434073d0174017400",
		v2: "000002410203000300000504008402273e3174616263646c696e6b7374657874316c696e6b737465787432746c696e6b737465787433746c696e6b73" +
			"7465787434747441034502014500014500410001010247020001080001010101033501022d01013d00",
	},
	{
		name: "nested entry", links: 1, // entry=value
		v1: "0103f0a204002701016d016d012800f0a20400016b01770576616c75652701056c696e6b7305656e7472790704f0a2040100",
		v2: "000004f0c50800010000052700280027120d6d6d6b6c696e6b73656e747279410145000501000000010201070101010300770576616c756504f0a204" +
			"0100",
	},
	{
		name: "nested array", links: 5, // array1=b,c array2=b array3=c,d array4=a,b array5=a,b,c,d
		v1: "010af0a204002701016d0161000800f0a204000177016188f0a204010177016288f0a204020177016388f0a20403017701642701056c696e6b730661" +
			"72726179310705f0a20402f0a204032701056c696e6b73066172726179320704f0a204022701056c696e6b73066172726179330715f0a20403f0a204" +
			"002701056c696e6b73066172726179340709f0a20400f0a204032701056c696e6b7306617272617935071df0a20400f0a2040000",
		v2: "000004f0c508030300030100072700080088022746396d616c696e6b736172726179316c696e6b736172726179326c696e6b736172726179336c696e" +
			"6b736172726179346c696e6b7361727261793541000506050605060506050605010000000103004703024102010a0077016177016277016377016405" +
			"f0a20402f0a2040304f0a2040215f0a20403f0a2040009f0a20400f0a204031df0a20400f0a2040000",
	},
	{
		name: "nested text", links: 4, // text1=bc text2=cd text3=ab text4=abcd
		v1: "0109f0a204002701016d0174020400f0a20400016184f0a20401016284f0a20402016384f0a2040301642701056c696e6b730574657874310701f0a2" +
			"0402f0a204042701056c696e6b730574657874320715f0a20403f0a204002701056c696e6b73057465787433070df0a20400f0a204022701056c696e" +
			"6b73057465787434071df0a20400f0a2040000",
		v2: "000004f0c5080303000301000727000400840227332e6d74616263646c696e6b7374657874316c696e6b7374657874326c696e6b7374657874336c69" +
			"6e6b73746578743441044506050100000001030247020001090001f0a20402f0a2040415f0a20403f0a204000df0a20400f0a204021df0a20400f0a2" +
			"040000",
	},
}

func TestWeakLinksPassThrough(t *testing.T) {
	for _, fixture := range weakLinks {
		t.Run(fixture.name, func(t *testing.T) {
			v1, err := hex.DecodeString(fixture.v1)
			noError(t, err)
			v2, err := hex.DecodeString(fixture.v2)
			noError(t, err)
			want := func(what string, want, got []byte) {
				if !bytes.Equal(got, want) {
					t.Errorf("%s is\n%x, want\n%x", what, got, want)
				}
			}

			converted, err := doc.ToV2(v1)
			noError(t, err)
			want("the update in v2", v2, converted)
			converted, err = doc.FromV2(v2)
			noError(t, err)
			want("the update from v2", v1, converted)

			d, fromV2 := doc.New(), doc.New()
			noError(t, d.Apply(v1))
			noError(t, fromV2.ApplyV2(v2))
			want("the end of the state", fromFirstLink(v1), fromFirstLink(d.State()))
			want("the state from v2", d.State(), fromV2.State())
			if got := countLinks(t, d); got != fixture.links {
				t.Errorf("the root holds %d links, want %d", got, fixture.links)
			}
		})
	}
}

// fromFirstLink leaves out what is quoted, which Yrs cuts into an item for each unit, and a replica joins again.
func fromFirstLink(state []byte) []byte {
	_, links, _ := bytes.Cut(state, []byte("\x05links"))
	return links
}

func countLinks(t *testing.T, d *doc.Doc) (n int) {
	t.Helper()
	noError(t, d.View(func(v *tree.View) error {
		links, err := v.MapAt("links")
		for _, value := range v.Entries(links) {
			if node, ok := value.(tree.Node); ok && node.Kind() == tree.KindLink {
				n++
			}
		}
		return err
	}))
	return n
}
