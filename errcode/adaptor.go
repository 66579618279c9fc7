package errcode

// Failures of holding another implementation to the vectors.
const (
	// AdaptorFailed: an adaptor did not start, ended, kept silent, or wrote something that is no answer.
	AdaptorFailed Code = "adaptor_failed"
	// LeftOut: an adaptor does not implement what was asked of it.
	LeftOut Code = "left_out"
)
