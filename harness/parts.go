package harness

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/xtxp/xtxp/errcode"
)

// Parts that an implementation can leave out, besides requests, profiles, requirements and error codes.
const (
	partReordering = "reordering"
	partErrors     = "errors"
)

var requirementID = regexp.MustCompile(`^[A-Z][A-Z0-9]*-\d+$`)

// replicaCodes are the errors that a vector can expect of a replica.
var replicaCodes = []errcode.Code{
	errcode.MalformedUpdate, errcode.MalformedSnapshot, errcode.ClientClash, errcode.InvalidClient, errcode.LimitExceeded,
	errcode.InconsistentUpdate, errcode.PendingLimit, errcode.UnknownSnapshot, errcode.ContentCollected, errcode.UnknownProfile,
	errcode.NoRoot, errcode.InvalidOp, errcode.NodeGone, errcode.OutOfRange, errcode.WrongKind, errcode.TopLevel, errcode.Cycle,
	errcode.InvalidName, errcode.ReservedName, errcode.InvalidText, errcode.TxDone,
	errcode.MalformedXML, errcode.UnresolvedEntity, errcode.UnknownEncoding, errcode.InvalidValue, errcode.MalformedPosition,
}

// checkParts refuses a name that would leave nothing out.
func checkParts(names []string) error {
	for _, name := range names {
		_, isRequest := answerFields[name]
		isWord := slices.Contains([]string{"plain", "linked", partReordering, partErrors}, name)
		if !isRequest && !isWord && !requirementID.MatchString(name) && !slices.Contains(replicaCodes, errcode.Code(name)) {
			return fmt.Errorf("leaves_out has %q, which is no request, requirement, error code of a replica or other part in docs/adaptors.md", name)
		}
	}
	return nil
}
