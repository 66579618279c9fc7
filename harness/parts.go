package harness

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/ops"
)

// Parts that an implementation can leave out, besides requests, profiles, requirements and error codes.
const (
	partReordering = "reordering"
	partErrors     = "errors"
	partTypes      = "types"
	partSaving     = "saving"
)

var requirementID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Z][A-Z0-9]*-\d+$`) })

// replicaCodes are the errors that a vector can expect of a replica.
var replicaCodes = []errcode.Code{
	errcode.MalformedUpdate, errcode.MalformedSnapshot, errcode.ClientClash, errcode.InvalidClient, errcode.LimitExceeded,
	errcode.InconsistentUpdate, errcode.PendingLimit, errcode.UpdatesMissing, errcode.UnknownSnapshot, errcode.ContentCollected, errcode.UnknownProfile,
	errcode.NoRoot, errcode.InvalidOp, errcode.NodeGone, errcode.OutOfRange, errcode.WrongKind, errcode.TopLevel, errcode.Cycle,
	errcode.InvalidName, errcode.ReservedName, errcode.InvalidText, errcode.TxDone,
	errcode.MalformedXML, errcode.UnresolvedEntity, errcode.UnknownEncoding, errcode.InvalidValue, errcode.MalformedPosition,
	errcode.NoKey, errcode.UnlocatedNode, errcode.InvalidXPath,
}

// checkParts refuses a name that would leave nothing out.
func checkParts(names []string) error {
	for _, name := range names {
		_, isRequest := answerFields[name]
		isWord := slices.Contains([]string{"plain", "linked", partReordering, partErrors, partTypes, partSaving}, name)
		if !isRequest && !isWord && !requirementID().MatchString(name) && !slices.Contains(replicaCodes, errcode.Code(name)) {
			return fmt.Errorf("leaves_out has %q, which is no request, requirement, error code of a replica or other part in docs/adaptors.md", name)
		}
	}
	return nil
}

// wholeOf returns the part to which another belongs, if that is one that an adaptor leaves out unless it says otherwise.
func wholeOf(part string) string {
	switch {
	case strings.HasPrefix(part, "TYPE-") || slices.Contains([]string{"json", "full_hash", "UNDO-5"}, part):
		return partTypes
	case slices.Contains([]string{"save", "open_saved", "collect"}, part):
		return partSaving
	}
	return part
}

// leavesOut reports whether a list of parts has one, or the whole to which it belongs.
func leavesOut(parts []string, part string) bool {
	return slices.Contains(parts, part) || slices.Contains(parts, wholeOf(part))
}

// needsTypes reports whether operations go beyond the seven on XML with paths of indexes.
func needsTypes(text Ops) bool {
	list, _ := ops.Parse(text) // what nobody can read needs nothing
	return slices.ContainsFunc(list, func(op ops.Op) bool {
		seven := []ops.Kind{ops.Insert, ops.Remove, ops.Move, ops.SetAttr, ops.RemoveAttr, ops.InsertText, ops.DeleteText}
		return !slices.Contains(seven, op.Kind) || op.At.Select+op.To.Select != "" || len(op.At.Steps)+len(op.To.Steps) > 0
	})
}
